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
    # Plots go to files, whatever backend the user's own work needs.
    os.environ["MPLBACKEND"] = "agg"
    # The stated limits already keep whole numbers short enough to write quickly.
    sys.set_int_max_str_digits(0)
    if sys.stdout is not None:
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        from probcli.cli.main import run

        status = run()
    except KeyboardInterrupt:
        status = 130
    # Taking numpy and pyarrow apart again would only keep the user waiting.
    if sys.stdout is not None:
        with suppress(OSError):
            sys.stdout.flush()
    os._exit(status)


if __name__ == "__main__":
    main()
