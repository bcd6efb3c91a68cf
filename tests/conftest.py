import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("support")

# As the entry point does, for speed.
gc.set_threshold(200_000)
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# Seeded and quick. HYPOTHESIS_PROFILE=long is for a thorough run by hand.
settings.register_profile("quick", derandomize=True, database=None, deadline=None, max_examples=100)
settings.register_profile("long", database=None, deadline=None, max_examples=5000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(autouse=True)
def _in_the_repository(monkeypatch):
    """Commands name the example files as the docs do."""
    monkeypatch.chdir(Path(__file__).parent.parent)
