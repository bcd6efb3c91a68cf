"""The entry point: it sets up the process before anything heavy is imported."""

import gc
import os
import sys


def main() -> None:
    # Collecting garbage while modules load, and again at exit, takes a sixth of a short run.
    gc.set_threshold(200_000)
    # No matrix here is large enough to repay starting threads for it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        from probcli.cli.main import run

        status = run()
    except KeyboardInterrupt:
        status = 130
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    main()
