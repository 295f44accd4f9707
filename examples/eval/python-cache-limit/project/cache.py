class Cache:
    def __init__(self) -> None:
        self._entries: dict[str, object] = {}

    def get(self, key: str, default: object = None) -> object:
        return self._entries.get(key, default)

    def put(self, key: str, value: object) -> None:
        self._entries[key] = value

    def __len__(self) -> int:
        return len(self._entries)
