"""Invoice PDFs on disk, in one folder for each account."""

import os

ROOT = "/srv/ledger/pdf"


def account_dir(account_id):
    return os.path.join(ROOT, str(account_id))


def disk_usage(account_id):
    with os.scandir(account_dir(account_id)) as entries:
        return sum(entry.stat().st_size for entry in entries)


def read_pdf(account_id, name):
    folder = os.path.realpath(account_dir(account_id))
    path = os.path.realpath(os.path.join(folder, name))
    if os.path.dirname(path) != folder or not os.path.isfile(path):
        return None
    with open(path, "rb") as pdf:
        return pdf.read()
