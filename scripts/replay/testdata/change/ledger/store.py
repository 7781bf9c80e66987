"""Queries on the invoice database."""


def find_invoices(db, account_id, name):
    return db.execute(
        "SELECT name, total FROM invoices WHERE account_id = ? AND name = ?",
        (account_id, name),
    ).fetchall()


def list_invoices(db, account_id, order):
    # params.sort_order only ever returns one of its own fixed clauses.
    sql = f"SELECT name, total FROM invoices WHERE account_id = ? ORDER BY {order}"
    return db.execute(sql, (account_id,)).fetchall()
