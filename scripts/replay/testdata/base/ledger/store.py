"""Queries on the invoice database."""


def find_invoices(db, account_id, name):
    return db.execute(
        "SELECT name, total FROM invoices WHERE account_id = ? AND name = ?",
        (account_id, name),
    ).fetchall()
