#!/bin/sh
# Builds bin/debian-host.tar, the disk of the throwaway host that internal/testbed/debian boots.
# That host has no network, so the packages that roles may install lie in an apt repository on its own disk.
#
#   scripts/debian-host.sh [PACKAGE...]    PACKAGEs are offered besides those of the tests
set -eu
[ "$(uname)" = Linux ] || exit 0
image=${PLANGATE_TEST_DEBIAN:-$(cd "$(dirname "$0")/.." && pwd)/bin/debian-host.tar}
recipe="$(cksum <"$0") $*"
[ ! -f "$image" ] || [ "$(cat "$image.recipe")" != "$recipe" ] || exit 0

export OFFERED="nginx memcached $*"
# shellcheck disable=SC2016 # it is expanded inside the image
export FINISH='
apt-get -qq install --download-only $OFFERED
mkdir /srv/packages && cd /srv/packages && mv /var/cache/apt/archives/*.deb .
for deb in *.deb; do
	dpkg-deb --field "$deb"
	printf "Filename: ./%s\nSize: %s\nSHA256: %s\n\n" "$deb" "$(stat -c %s "$deb")" "$(sha256sum "$deb" | cut -c -64)"
done >Packages
echo "deb [trusted=yes] file:/srv/packages ./" >/etc/apt/sources.list
useradd --create-home --shell /bin/bash --password "*" admin
echo "admin ALL=(ALL) NOPASSWD: ALL" >/etc/sudoers.d/admin && chmod 440 /etc/sudoers.d/admin
rm /etc/ssh/ssh_host_*'

echo "Building $image"
mkdir -p "$(dirname "$image")"
trap 'rm -f "$image.$$"' EXIT
# shellcheck disable=SC2016 # mmdebstrap gives $1
mmdebstrap --quiet --mode=unshare --variant=apt --format=tar \
	--include=openssh-server,python3,python3-apt,sudo,iproute2,procps,mount \
	--dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
	--customize-hook='chroot "$1" sh -ec "$FINISH"' \
	bookworm - >"$image.$$"
echo "$recipe" >"$image.recipe"
mv "$image.$$" "$image"
