"""The entry point: it sets up the process before anything heavy is imported."""

import gc
import os
import sys
from contextlib import suppress


def main() -> None:
    # Collecting garbage while modules load would take a tenth of a short run.
    gc.set_threshold(200_000)
    # No matrix here is large enough to repay starting threads for it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator holds on to freed blocks.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        from probcli.cli.main import run

        status = run()
    except KeyboardInterrupt:
        status = 130
    # Taking numpy and pyarrow apart again would only keep the user waiting.
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(status)


if __name__ == "__main__":
    main()
