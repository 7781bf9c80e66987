"""Reading values out of a request's query string."""

SORTS = {
    "newest": "created_at DESC",
    "oldest": "created_at ASC",
    "name": "name ASC",
}


class BadRequest(Exception):
    pass


def sort_order(query):
    return SORTS.get(query.get("sort"), SORTS["newest"])


def page(query):
    text = query.get("page", "1")
    if not text.isdecimal() or len(text) > 9 or int(text) < 1:
        raise BadRequest("page must be a number from 1")
    return int(text)


def clean_name(query):
    name = query.get("name", "").strip()
    if not name or len(name) > 120:
        raise BadRequest("name must be 1 to 120 characters long")
    if not name.isprintable():
        raise BadRequest("name must be printable")
    return name
