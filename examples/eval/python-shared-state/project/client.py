from typing import Any

from options import DEFAULTS, merged


class Client:
    def __init__(self, **options: Any) -> None:
        self.options = merged(DEFAULTS, options)
