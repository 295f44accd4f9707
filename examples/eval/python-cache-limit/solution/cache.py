class Cache:
    def __init__(self, capacity: int | None = None) -> None:
        if capacity is not None and capacity < 1:
            raise ValueError("the capacity must be at least 1")
        self._capacity = capacity
        self._entries: dict[str, object] = {}

    def get(self, key: str, default: object = None) -> object:
        if key in self._entries:
            self.put(key, self._entries[key])
        return self._entries.get(key, default)

    def put(self, key: str, value: object) -> None:
        self._entries.pop(key, None)
        self._entries[key] = value
        if self._capacity is not None and len(self) > self._capacity:
            del self._entries[next(iter(self._entries))]

    def __len__(self) -> int:
        return len(self._entries)
