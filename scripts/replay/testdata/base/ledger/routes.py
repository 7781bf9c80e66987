"""Request handlers. Each returns a status and a body."""

from . import files, params, store


def search(db, account_id, query):
    return 200, store.find_invoices(db, account_id, params.clean_name(query))


def usage(db, account_id, query):
    return 200, files.disk_usage(account_id)


ROUTES = {
    "/search": search,
    "/usage": usage,
}


def handle(db, account_id, path, query):
    if path not in ROUTES:
        return 404, "not found"
    try:
        return ROUTES[path](db, account_id, query)
    except params.BadRequest as err:
        return 400, str(err)
