#!/bin/sh
# Installs into .tools, from conda-forge, whatever `make demo`, `make test` or `make lint` needs and PATH lacks.
set -eu
prefix=$(cd "$(dirname "$0")/.." && pwd)/.tools
PATH=$PATH:$prefix/bin
missing=

program() { command -v "$1" >/dev/null || missing="$missing $2"; }
provider() {
	[ -d "$prefix/plugins/registry.terraform.io/hashicorp/$1" ] || missing="$missing terraform-provider-$1=$2"
}

case ${1-} in
demo)
	program git git
	command -v tofu >/dev/null || program terraform terraform=1.15.5
	program ansible-playbook ansible-core=2.20.3
	;;
test)
	program git git
	program terraform terraform=1.15.5
	program tofu opentofu=1.11.5
	program ansible-playbook ansible-core=2.20.3
	program sshd openssh
	provider local 2.9.0
	provider random 3.9.0
	provider tls 4.3.0
	;;
lint)
	program golangci-lint golangci-lint=2.12.2
	;;
*)
	echo "usage: $0 demo|test|lint" >&2
	exit 2
	;;
esac
[ -n "$missing" ] || exit 0

for installer in micromamba mamba conda; do
	command -v $installer >/dev/null || continue
	verb=create
	[ ! -d "$prefix/conda-meta" ] || verb=install
	echo "Installing into .tools:$missing"
	# shellcheck disable=SC2086 # $missing is a list of words
	exec $installer $verb --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge $missing
done

cat >&2 <<END
make $1 needs these, and they are not installed:$missing

Put micromamba, mamba or conda on PATH and run it again: it then installs them into .tools.
Or install the programs on PATH yourself. Providers go in
.tools/plugins/registry.terraform.io/hashicorp/NAME/VERSION/OS_ARCH/.
END
exit 1
