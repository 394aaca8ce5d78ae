"""How many calls one model may have in flight."""

import time

# Errors that doom a whole run arrive at once, so a few calls go first to find them.
PROBE_CALLS, PROBE_SECONDS = 4, 5.0
_CUT = 0.7


class Window:
    """Opens fully after the probe, shrinks when throttled, and grows back with each success."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._size = float(min(most, PROBE_CALLS))
        self._safe_size = float(most)  # growth is fast below this and slow above it
        self._last_cut = 0.0
        self._succeeded_since_cut = True
        self.probing = True

    @property
    def size(self) -> int:
        return int(self._size)

    def open(self) -> None:
        if self.probing:
            self.probing, self._size = False, float(self._most)

    def succeeded(self) -> None:
        self.open()
        self._succeeded_since_cut = True
        self._size = min(self._most, self._size + (1 if self._size < self._safe_size else 1 / self._size))

    def throttled(self, sent_at: float) -> None:
        if sent_at < self._last_cut:  # sent at the old size, which has been cut already
            return
        self._size = max(1.0, self._size * _CUT)
        if self._succeeded_since_cut and not self.probing:
            self._safe_size = self._size
        self.probing, self._succeeded_since_cut, self._last_cut = False, False, time.monotonic()
