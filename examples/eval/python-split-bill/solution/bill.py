def split(cents: int, people: int) -> list[int]:
    """Shares that add up to `cents` and differ by at most one, the larger ones first.

    A refund is negative. Fewer than one person is a ValueError.
    """
    if people < 1:
        raise ValueError("there is nobody to pay")
    share, extra = divmod(cents, people)
    return [share + 1] * extra + [share] * (people - extra)
