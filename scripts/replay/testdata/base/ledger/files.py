"""Invoice PDFs on disk, in one folder for each account."""

import os

ROOT = "/srv/ledger/pdf"


def account_dir(account_id):
    return os.path.join(ROOT, str(account_id))


def disk_usage(account_id):
    with os.scandir(account_dir(account_id)) as entries:
        return sum(entry.stat().st_size for entry in entries)
