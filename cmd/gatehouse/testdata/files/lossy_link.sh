#!/bin/sh
# Run in a network namespace of its own. Joins a second one to it, measures main over a
# clean link, and prints the verdict on an innocent change while the far end drops packets.
set -e
mkfifo ready
unshare --net sh -c 'echo >ready; exec sleep 600' >/dev/null 2>&1 &
export FAR=$!
trap 'kill "$FAR"' EXIT
read -r _ <ready
rm ready
far() { nsenter --target "$FAR" --net "$@"; }

ip link add near type veth peer name far netns "$FAR"
ip address add 192.0.2.1/24 dev near
far ip address add 192.0.2.2/24 dev far
for link in lo near; do ip link set "$link" up; done
for link in lo far; do far ip link set "$link" up; done

git add --all
git commit --quiet --message main
gatehouse run >&2

git checkout --quiet -b change
git commit --quiet --allow-empty --message innocent
far nft -f - <<'END'
table inet fault {
  chain input {
    type filter hook input priority 0
    meta length > 1000 numgen inc mod 4 == 0 drop
  }
}
END
gatehouse run >&2
gatehouse gate --format json
