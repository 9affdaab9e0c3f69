"""Polls a condition until it holds."""

import os
import time
from collections.abc import Callable

# Multiplies intervals and timeouts in the guest, which may be emulated.
TIME_SCALE = int(os.environ.get("LAB_TIME_SCALE", "1"))
POLL_INTERVAL_SECONDS = 0.02 * TIME_SCALE


def wait_until(
    condition: Callable[[], bool], timeout_seconds: float, description: str
) -> None:
    deadline = time.monotonic() + timeout_seconds * TIME_SCALE
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(
                f"timed out after {timeout_seconds} s waiting for {description}"
            )
        time.sleep(POLL_INTERVAL_SECONDS)
