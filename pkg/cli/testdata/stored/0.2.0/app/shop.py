def total(items):
    return sum(items)


def mean(items):
    # items is never empty
    return total(items) / len(items)


def first(items):
    if not items:
        return None
    return items[0]
