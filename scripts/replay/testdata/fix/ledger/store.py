"""Queries on the invoice database."""


def find_invoices(db, account_id, name):
    return db.execute(
        "SELECT name, total FROM invoices WHERE account_id = ? AND name = ?",
        (account_id, name),
    ).fetchall()


def list_invoices(db, account_id, order, page):
    # params.sort_order only ever returns one of its own fixed clauses.
    sql = f"SELECT name, total FROM invoices WHERE account_id = ? ORDER BY {order}, rowid"
    return db.execute(sql + " LIMIT 50 OFFSET ?", (account_id, 50 * (page - 1))).fetchall()
