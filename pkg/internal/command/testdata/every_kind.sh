# Makes a repository in the current folder, with an uncommitted change to a file of every kind.
set -e
git init -q
mkdir secret_dir
printf 'def f(x):\n    a = 1\n    b = 2\n    c = 3\n    return x\n' >secret_dir/calc.py
echo 'package a // old' >note.go
printf 'echo 1\necho 2\necho 3\n' >before.sh
echo 'int x; /* why */' >gone.c
git add -A
git commit -qm first

# Code, comments and spacing all change, and the final newline goes.
printf 'def f(x):\n    """Doc."""\n    a = 10  # why\n    b  =  2\n    c = 3\n    return -x' >secret_dir/calc.py
# Only a comment changes.
echo 'package a // reworded' >note.go
# One file is renamed and edited, and one is deleted.
git mv before.sh after.sh
echo 'echo 4' >>after.sh
rm gone.c
# New: a name with no extension, a document, an unknown language, a binary and a repository.
printf 'all:\n\ttrue\n' >Makefile
echo prose >README.md
echo prose >x.zzq
printf '\000\001\002' >x.bin
git init -q inner
touch inner/x
