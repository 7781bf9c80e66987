"""Request handlers. Each returns a status and a body."""

from . import files, params, store


def search(db, account_id, query):
    return 200, store.find_invoices(db, account_id, params.clean_name(query))


def usage(db, account_id, query):
    return 200, files.disk_usage(account_id)


def invoices(db, account_id, query):
    return 200, store.list_invoices(db, account_id, params.sort_order(query), params.page(query))


def download(db, account_id, query):
    pdf = files.read_pdf(account_id, params.clean_name(query))
    if pdf is None:
        return 404, "not found"
    return 200, pdf


ROUTES = {
    "/download": download,
    "/invoices": invoices,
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
