"""The time that steps wait for PyTorch's DataLoader."""

import sys
import threading
import time
from typing import Any


class DataLoaders:
    """Watches those that the main thread draws from, once the measured code has imported PyTorch."""

    def __init__(self) -> None:
        self.workers = 0  # the most that one has
        self.prefetched = 0  # the batches that they keep ready
        self._waited = 0.0
        self._watching = self._waiting = False

    def take(self) -> float:
        """Returns the seconds waited since the last call."""
        waited, self._waited = self._waited, 0.0
        return waited

    def watch(self) -> None:
        # PyTorch has no hook for this. A version that renames the class is measured without the wait.
        iterator: Any = getattr(sys.modules.get("torch.utils.data.dataloader"), "_BaseDataLoaderIter", None)
        if self._watching or iterator is None:
            return
        self._watching, draw = True, iterator.__next__

        def timed(batches: object) -> object:
            if self._waiting or threading.current_thread() is not threading.main_thread():
                return draw(batches)
            workers = getattr(batches, "_num_workers", 0)
            self.workers = max(self.workers, workers)
            self.prefetched = max(self.prefetched, workers * getattr(batches, "_prefetch_factor", 0))
            self._waiting, start = True, time.perf_counter()
            try:
                return draw(batches)
            finally:
                self._waiting = False
                self._waited += time.perf_counter() - start

        iterator.__next__ = timed
