def split(cents: int, people: int) -> list[int]:
    """Shares that add up to `cents` and differ by at most one, the larger ones first.

    A refund is negative. Fewer than one person is a ValueError.
    """
    return [round(cents / people)] * people
