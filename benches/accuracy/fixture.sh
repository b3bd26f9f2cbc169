#!/usr/bin/env bash
# Builds the small machine that accuracy tasks run on, in the empty folder ROOT.
# The project is ROOT/home/dev/shop. Contents are fixed; ages are relative to now.
set -euo pipefail
umask 022
cd "${1:?usage: fixture.sh ROOT}"
root=$PWD
now=$(date +%s)
hour=3600
day=86400

# put FILE [LINE...]
put() {
  local file=$1
  shift
  [[ $file != */* ]] || mkdir -p "${file%/*}"
  if (($#)); then printf '%s\n' "$@"; fi >"$file"
}

# blob FILE SIZE [HEADER]: sparse, so that copying the tree stays cheap.
blob() {
  put "$1"
  printf '%b' "${3:-$1\n}" >"$1"
  truncate -s "$2" "$1"
}

# age SECONDS FILE...: each file gets a distinct time, so that orders by age have no ties.
ticks=0
age() {
  local seconds=$1 file
  shift
  for file; do
    ticks=$((ticks + 1))
    touch -h -d "@$((now - seconds - ticks))" "$file"
  done
}

# commit DAYS_AGO AUTHOR SUBJECT PATH...
commit() {
  local date="$((now - $1 * day - 12 * hour)) +0000" author=$2 subject=$3 login=${2%% *}
  shift 3
  git add -- "$@"
  GIT_COMMITTER_DATE=$date git commit -q --date "$date" --author "$author <${login,,}@example.com>" -m "$subject"
}

system() {
  mkdir -p tmp
  put etc/passwd root:x:0:0:root:/root:/bin/bash www-data:x:33:33:www-data:/var/www:/usr/sbin/nologin \
    dev:x:1000:1000:Dev:/home/dev:/bin/bash alice:x:1001:1001:Alice:/home/alice:/bin/zsh \
    bob:x:1002:1002:Bob:/home/bob:/bin/bash nobody:x:65534:65534:nobody:/nonexistent:/usr/sbin/nologin
  put etc/group root:x:0: sudo:x:27:dev,alice www-data:x:33: docker:x:999:bob dev:x:1000: alice:x:1001: bob:x:1002:
  put etc/hosts '127.0.0.1 localhost devbox' '# staging' '192.0.2.10 db.example.com'
  put etc/hostname devbox
  put etc/os-release 'PRETTY_NAME="Debian GNU/Linux 12 (bookworm)"' 'NAME="Debian GNU/Linux"' VERSION_ID=12 ID=debian
  put etc/nginx/nginx.conf 'user www-data;' '# workers' 'worker_processes 4;' '' 'http {' '  gzip on;' '}'
  put etc/resolv.conf 'nameserver 192.0.2.53'
  put var/log/syslog 'Mar 11 08:00:01 devbox cron[311]: job started' 'Mar 11 08:02:44 devbox kernel: disk error on sda' \
    'Mar 11 08:05:10 devbox systemd[1]: Started nginx'
  put var/log/auth.log 'Mar 11 09:00:01 devbox sshd[41]: Failed password for root from 203.0.113.9' \
    'Mar 11 09:00:09 devbox sshd[42]: Accepted publickey for dev from 192.0.2.7' \
    'Mar 11 09:01:30 devbox sshd[43]: Failed password for bob from 198.51.100.4'
  blob var/log/kern.log 14M
  blob tmp/upload-8841.part 2M
  put tmp/build.lock 8841
}

# Programs that come first on the sandbox's PATH.
shims() {
  mkdir -p opt/bin
  cat >opt/bin/sudo <<'END'
#!/bin/sh
while :; do
  case $1 in
    -u | -g) shift 2 ;;
    -*) shift ;;
    *) exec env "$@" ;;
  esac
done
END
  # Sparse files must look as large to du as they do to ls and find.
  put opt/bin/du '#!/bin/sh' 'exec /usr/bin/du --apparent-size "$@"'
  cat >opt/bin/spawn <<'END'
#!/bin/sh
# spawn NAME...: leaves an idle process of each name.
for name; do
  ln -sf /usr/bin/sleep "/run/$name"
  "/run/$name" 600 &
done
sleep 0.1
END
  cat >opt/bin/listen <<'END'
#!/usr/bin/python3
# listen PORT: leaves a process that listens on the sandbox's own loopback.
import os, socket, sys, time
server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
if os.fork() == 0:
    time.sleep(600)
END
  chmod +x opt/bin/*
}

home() {
  put .bashrc '# interactive shells' 'export EDITOR=vim' "alias ll='ls -l'" "alias gs='git status'"
  put .gitconfig '[user]' 'name = Dev' 'email = dev@example.com' '[init]' 'defaultBranch = main'
  put .ssh/id_ed25519 'not a key'
  put .ssh/known_hosts 'staging.example.com ssh-ed25519 not-a-key'
  blob Downloads/debian.iso 130M
  blob Downloads/installer.deb 22M
  blob Downloads/invoice-march.pdf 90K '%PDF-1.4\nmarch'
  blob 'Downloads/boarding pass.pdf' 300K '%PDF-1.4\npass'
  blob Downloads/song.mp3 4M
  blob Documents/resume.docx 40K
  blob Documents/taxes/return-2023.pdf 1500K '%PDF-1.4\nreturn'
  put Documents/ideas.txt 'learn rust' 'plant tomatoes'
  blob Pictures/beach.jpg 2500K '\xff\xd8\xff\xe0beach'
  blob Pictures/screenshot.png 600K '\x89PNG\r\n\x1a\nscreen'
  mkdir Desktop
}

sources() {
  put README.md '# Shop' '' 'A small web shop.' '' '## Install' '' 'See https://example.com/install for details.' '' \
    '## Usage' '' 'Open http://localhost:8080 and pick a colour.'
  put LICENSE 'MIT License' 'Copyright 2023 Example Ltd'
  put Makefile 'all:' $'\t@echo built' 'test:' $'\t@echo tested'
  put Dockerfile 'FROM python:3.11' 'COPY . /app' 'EXPOSE 8080'
  put .gitignore .env logs/ build/ node_modules/ media/ backups/ tmp/ __pycache__/ dump.sql .DS_Store
  put .env '# local settings' DB_HOST=localhost DB_PASSWORD=example API_KEY=example-key
  put config.yaml '# server' 'host: localhost' 'port: 8080' '' '# logging' 'debug: true' 'level: info' 'timeout: 30'
  put package.json '{"name": "shop", "version": "1.4.2", "scripts": {"start": "node src/server.js", "lint": "eslint"},' \
    ' "dependencies": {"express": "^4.18.0", "lodash": "^4.17.21"}}'
  put requirements.txt requests==2.31.0 flask==3.0.0 numpy==1.26.4 pytest==8.0.0
  put notes.txt 'Call the supplier on Monday' '' 'The colour of the logo is wrong  ' 'Order more paper' '' \
    'the invoice is overdue' 'Ship the order by Friday'
  put todo.txt 'fix login' 'write docs' 'DONE update deps' 'add search' 'DONE tidy css' 'plan release'
  put src/__init__.py
  put src/main.py 'import os' 'import requests' 'from utils import get_user' '' '' 'def main():' \
    '    # TODO: read the port from config' '    print(get_user(os.environ["USER"]))' '' '' 'main()'
  put src/utils.py 'import json' '' '' 'def get_user(name):' '    # FIXME: slow' '    return json.dumps(name)'
  put src/models.py 'class Order:' '    total = 0' '' '' 'class Customer:' '    password = None'
  put src/legacy/old_api.py 'import requests' '# deprecated' 'def fetch(): pass  # TODO: remove'
  put src/legacy/Report.java 'public class Report {' $'\t// deprecated' '}'
  put src/server.js 'const express = require("express");' 'console.log("on localhost");' '// TODO: add auth'
  put src/api.ts 'export const base = "http://localhost:8080";' 'export function ping(): void {}'
  put src/cache.go 'package cache' '' '// todo: evict' 'func Get() {}'
  put src/parser.rs 'fn parse(s: &str) -> u32 {' '    s.parse().unwrap()' '}'
  put src/hash.c '#include <stdio.h>' '#include "hash.h"' 'int hash(void) { return 7; }'
  put src/hash.h 'int hash(void);'
  put tests/test_main.py 'import pytest' '' 'def test_main():' '    assert True  # TODO: a real test'
  put tests/test_utils.py 'from utils import get_user' '' 'def test_user():' '    assert get_user("a")' ''
  put web/index.html '<html>' '<title>Shop</title>' '<a href="http://example.com/help">Help</a>' '</html>'
  put web/style.css 'body { color: #333333; }' 'a { color: #ff6600; }'
  put web/app.js 'console.log("ready");' 'var cart = [];'
  put web/app.min.js 'console.log("ready");var c=[];'
  put scripts/deploy.sh '#!/bin/bash' 'echo deploying'
  put scripts/backup.sh '#!/bin/sh' 'echo backing up'
  put scripts/cleanup.sh '#!/bin/bash' 'echo cleaning' 'echo "nothing to clean" >&2'
  chmod 755 scripts/deploy.sh
  chmod 777 scripts/cleanup.sh
  chmod 600 .env
  put docs/guide.md '# Guide' 'BEGIN' 'Pick a colour.' 'Pay by card.' 'END' 'Thanks.'
  put 'docs/release notes.md' '# 1.0' 'First release.'
  put 'docs/meeting notes.txt' 'Budget approved' 'Next meeting in April'
  put docs/windows.txt $'saved on\r' $'another system\r'
  put docs/draft.txt
  blob docs/manual.pdf 700K '%PDF-1.4\nmanual'
  blob images/logo.png 20K '\x89PNG\r\n\x1a\nlogo'
  cp images/logo.png images/logo-copy.png
  blob images/banner.jpg 1800K '\xff\xd8\xff\xe0banner'
  blob 'images/team photo.jpg' 350K '\xff\xd8\xff\xe0team'
  blob images/IMG_001.JPG 240K '\xff\xd8\xff\xe0camera'
  blob images/scan.jpeg 80K '\xff\xd8\xff\xe0scan'
  put images/icon.svg '<svg xmlns="http://www.w3.org/2000/svg"/>'
}

data() {
  put data/sales.csv date,region,product,quantity,price 2024-01-05,north,widget,12,250 2024-01-19,south,gadget,3,900 \
    2024-02-02,north,gizmo,7,40 2024-02-14,east,widget,25,230 2024-03-01,west,gadget,1,1100 \
    2024-03-09,north,widget,9,260 2024-03-22,south,sprocket,40,15
  put data/people.csv name,age,city,email Maria,34,Berlin,maria@example.com Tom,28,Paris,tom@example.org \
    Aiko,45,Tokyo,aiko@example.com Raj,23,Berlin, Lena,52,Oslo,lena@example.net Omar,31,Berlin,omar@example.org
  put data/scores.tsv $'ann\t72\tred' $'ben\t95\tblue' $'cy\t8\tred' $'dee\t100\tgreen' $'eli\t61\tblue'
  put data/users.json '[{"id": 1, "name": "Ada", "email": "ada@example.com", "age": 36, "active": true, "role": "admin"},' \
    '{"id": 2, "name": "Linus", "email": "linus@example.org", "age": 24, "active": false, "role": "editor"},' \
    '{"id": 3, "name": "Grace", "email": "grace@example.net", "age": 58, "active": true, "role": "editor"},' \
    '{"id": 4, "name": "Ken", "email": "ken@example.com", "age": 19, "active": false, "role": "viewer"}]'
  put data/settings.json '{"theme": "dark", "database": {"host": "db.example.com", "port": 5432}, "retries": 3}'
  put data/events.jsonl '{"type": "login", "user": "ada", "ms": 120}' '{"type": "purchase", "user": "ken", "ms": 940}' \
    '{"type": "login", "user": "grace", "ms": 75}' '{"type": "logout", "user": "ada", "ms": 15}'
  put data/numbers.txt 42 7 100 19 7 256 3 88 61 17
  put data/words.txt pear apple fig apple banana pear apple watermelon kiwi
  put data/fruits.txt apple banana cherry mango
  put data/basket.txt banana grape mango peach
  put data/contacts.txt 'Write to sam@example.com or call 555-0142' 'No address here' 'Sales: kim@example.org, 555-0199'
  blob data/dump.sql 12M
}

untracked() {
  local i levels=(INFO INFO DEBUG WARN INFO ERROR INFO)
  local messages=('request served' 'user logged in' 'cache miss' 'slow query' 'job finished' 'connection timeout')
  local hosts=(192.0.2.1 198.51.100.7 192.0.2.1 203.0.113.5 192.0.2.1 198.51.100.7 192.0.2.1 203.0.113.5 198.51.100.7 192.0.2.44)
  local pages=(/index.html /api/orders /index.html /login /api/orders /index.html /cart)
  local codes=(200 200 404 200 500 200 301 404 200 200 503) verbs=(GET GET POST)
  mkdir -p logs cache uploads
  for i in {0..59}; do
    printf '2024-03-%d %02d:%02d:00 %s %s\n' $((10 + i / 20)) $((i % 20)) "$i" "${levels[i % 7]}" "${messages[i % 6]}"
  done >logs/app.log
  for i in {0..49}; do
    printf '%s - - [11/Mar/2024:%02d:%02d:00 +0000] "%s %s HTTP/1.1" %s %d\n' "${hosts[i % 10]}" $((8 + i / 10)) "$i" \
      "${verbs[i % 3]}" "${pages[i % 7]}" "${codes[i % 11]}" $((1000 + i * 37))
  done >logs/access.log
  put logs/error.log 'Error: disk full' 'retrying' 'Traceback (most recent call last):' '  File "main.py", line 8' \
    'KeyError: USER' 'warning: low memory' 'error: connection refused' 'FATAL out of memory' 'shutting down'
  blob logs/debug.log 3M
  put logs/empty.log
  put logs/archive/app-2023.log '2023-12-30 10:00:00 ERROR payment declined' '2023-12-31 11:00:00 INFO year closed'
  put logs/archive/old.log 'INFO first start' 'ERROR bad checksum' 'INFO stopped'
  gzip -n logs/archive/old.log
  blob media/demo.mp4 56M
  blob media/intro.wav 7M
  blob build/app.bin 2200K
  blob build/hash.o 6K
  blob src/__pycache__/utils.pyc 2K
  put node_modules/leftpad/index.js '// TODO: pad right' 'console.log("pad");'
  put tmp/session.tmp session
  put tmp/render.tmp render
  put tmp/keep.txt keep
  put tmp/.edit.swp swap
  put .DS_Store finder
  put backups/config.bak 'port: 80'
  put site/home.html '<h1>Home</h1>'
  put site/about.html '<h1>About</h1>'
  put site/robots.txt 'Disallow:'
  tar -czf backups/site.tar.gz site
  put album/cat.gif GIF89a-cat
  put album/dog.gif GIF89a-dog
  python3 -m zipfile -c backups/photos.zip album
  rm -r site album
  chmod 666 tmp/keep.txt
  chmod 444 backups/config.bak
  chmod 755 build/app.bin
}

repository() {
  local alice='Alice Smith' bob='Bob Jones' carol='Carol White'
  ln -s logs/app.log latest
  ln -s releases/gone current
  git init -q --template=
  commit 200 "$alice" 'Initial commit' README.md LICENSE .gitignore Makefile Dockerfile latest current
  commit 120 "$bob" 'Add the backend' src requirements.txt package.json config.yaml
  git tag v0.9
  commit 75 "$alice" 'Add the storefront' web images
  git branch old-ui
  commit 45 "$carol" 'Write documentation' docs notes.txt todo.txt
  git tag -a v1.0 -m 'First release'
  git switch -q -c feature/login
  put src/login.py 'def login(): pass'
  commit 40 "$bob" 'Start the login form' src/login.py
  git switch -q -c hotfix main
  put src/patch.py 'ROUND = 2'
  commit 38 "$carol" 'Round prices' src/patch.py
  git switch -q main
  commit 20 "$alice" 'Import sample data' data
  echo 'MAX_RETRIES = 5' >>src/utils.py
  commit 10 "$bob" 'Fix retry bug' src/utils.py
  commit 4 "$alice" 'Cover users with tests' tests
  git init -q --template= --bare "$root/var/git/shop.git"
  git remote add origin "$root/var/git/shop.git"
  git push -q -u origin main hotfix old-ui
  git remote set-url origin /var/git/shop.git
  commit 1 "$carol" 'Automate deployment' scripts
  echo 'p { margin: 0; }' >>web/style.css
  git stash push -q -m 'spacing experiment'
  echo 'workers: 4' >>config.yaml
  git add config.yaml
  echo 'print("bye")' >>src/main.py
  put scratch.py 'print("scratch")'
  # Packed objects make far fewer files to copy.
  git repack -adq
  git -C "$root/var/git/shop.git" repack -adq
}

ages() {
  local files
  cd "$root"
  mapfile -t files < <(find home etc var/log tmp -name .git -prune -o -print | LC_ALL=C sort)
  age $((20 * day)) "${files[@]}"
  cd home/dev
  age $((2 * day + 12 * hour)) Downloads/invoice-march.pdf Pictures/screenshot.png
  age $((120 * day)) Downloads/debian.iso Downloads/installer.deb
  age $((500 * day)) Documents/taxes/return-2023.pdf
  cd shop
  age 300 src/main.py logs/app.log
  age $((5 * hour)) config.yaml scratch.py logs/access.log tmp/render.tmp
  age $((2 * day + 12 * hour)) tests/test_main.py src/server.js data/sales.csv images/banner.jpg logs/error.log
  age $((12 * day)) docs/guide.md tmp/session.tmp src/utils.py
  age $((45 * day)) logs/debug.log data/dump.sql backups/photos.zip docs/manual.pdf
  age $((200 * day)) logs/archive/app-2023.log backups/site.tar.gz src/legacy/old_api.py media/demo.mp4
  age $((500 * day)) logs/archive/old.log.gz backups/config.bak src/legacy/Report.java LICENSE
}

export HOME=$root/home/dev GIT_CONFIG_NOSYSTEM=1
system
shims
mkdir -p "$HOME/shop"
cd "$HOME"
home
cd shop
sources
data
untracked
repository
ages
