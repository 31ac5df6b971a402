#!/bin/sh
# Installs into .tools, from conda-forge, whatever `make demo`, `make bench`, `make test`, `make test-all` or `make lint` needs and PATH lacks.
# What `make test-all` needs from the system's own packages it only names.
set -eu
prefix=$(cd "$(dirname "$0")/.." && pwd)/.tools
PATH=$PATH:$prefix/bin
oldest=$prefix/ansible-2.14
postgresql=$prefix/postgresql
minio=$prefix/minio
missing=

program() {
	command -v "$1" >/dev/null && return
	case "$missing " in
	*" $2 "*) ;;
	*) missing="$missing $2" ;;
	esac
}
provider() {
	[ -d "$prefix/plugins/registry.terraform.io/hashicorp/$1" ] || missing="$missing terraform-provider-$1=$2"
}

from_conda_forge() {
	into=$1
	shift
	for installer in micromamba mamba conda; do
		command -v $installer >/dev/null || continue
		verb=create
		[ ! -d "$into/conda-meta" ] || verb=install
		echo "Installing into $into: $*"
		$installer $verb --yes --quiet --prefix "$into" --override-channels --channel conda-forge "$@"
		return
	done
	return 1
}

# conda-forge has no ansible-core 2.14, so Debian's is unpacked onto a Python of its own. That needs no root,
# and leaves the Ansible on PATH as it is.
oldest_ansible() (
	command -v apt-get >/dev/null || exit
	work=$(mktemp -d) || exit
	trap 'rm -rf "$work"' EXIT
	apt() { apt-get -qq -o Dir::State::Lists="$work" -o Dir::Cache="$work" -o APT::Sandbox::User="$(id -un)" "$@"; }
	cd "$work" && mkdir partial &&
		apt update && apt download 'ansible-core=2.14.*' && dpkg-deb --extract ansible-core_*.deb . &&
		from_conda_forge "$oldest" python=3.11 jinja2 pyyaml cryptography packaging &&
		cp -R usr/lib/python3/dist-packages/. "$oldest/lib/python3.11/site-packages" || exit
	# Tools in the sandbox cannot keep what they compile, and would do it again at each start.
	"$oldest/bin/python" -m compileall -q "$oldest/lib/python3.11/site-packages/ansible" || exit
	for name in config playbook; do
		printf '#!/bin/sh\nexec "${0%%/*}/python" "${0%%/*}/../libexec/ansible-%s" "$@"\n' $name >launcher &&
			install -D usr/bin/ansible-$name "$oldest/libexec/ansible-$name" &&
			install launcher "$oldest/bin/ansible-$name" || exit
	done
)

case ${1-} in
demo | bench)
	program git git
	command -v tofu >/dev/null || program terraform terraform=1.15.5
	program ansible-playbook ansible-core=2.20.3
	if [ "$1" = bench ]; then
		program terraform terraform=1.15.5
		program moto_server moto=5.1.22
		provider aws 6.46.0
		provider random 3.9.0
	fi
	;;
test | test-all)
	program git git
	program terraform terraform=1.15.5
	program tofu opentofu=1.11.5
	program ansible-playbook ansible-core=2.20.3
	program ssh openssh
	program tflint tflint=0.62.1
	program conftest conftest=0.68.0
	provider local 2.9.0
	provider random 3.9.0
	provider tls 4.3.0
	if [ "$1" = test-all ]; then
		program sshd openssh
		program ssh-keygen openssh
		program terragrunt terragrunt=1.0.6
		program trivy trivy=0.70.0
		program ansible-lint "ansible-lint=26.3.0 ansible-core=2.20.3"
		program moto_server moto=5.1.22
		provider aws 6.46.0
	fi
	;;
lint)
	program golangci-lint golangci-lint=2.12.2
	program ruff ruff=0.16.9
	program mypy mypy=1.20.0
	;;
system)
	program chromium chromium
	[ "$(uname)" != Linux ] || program systemd-analyze systemd
	[ "$(uname)" != Linux ] || program mmdebstrap mmdebstrap
	[ "$(uname)" != Linux ] || [ "$(id -u)" = 0 ] || program newuidmap uidmap
	[ -n "$missing" ] || exit 0
	cat >&2 <<END
make test-all needs these on PATH, and cannot install them without root. On Debian:

  sudo apt-get install --no-install-recommends$missing

Any Chrome will do as chromium, through a script of that name that runs it. No service has to be running.
END
	exit 1
	;;
*)
	echo "usage: $0 demo|bench|test|test-all|system|lint" >&2
	exit 2
	;;
esac

# shellcheck disable=SC2086 # $missing is a list of words
if [ -n "$missing" ] && ! from_conda_forge "$prefix" $missing; then
	cat >&2 <<END
make $1 needs these, and they are not installed:$missing

Put micromamba, mamba or conda on PATH and run it again: it then installs them into .tools.
Or install the programs on PATH yourself. Providers go in
.tools/plugins/registry.terraform.io/hashicorp/NAME/VERSION/OS_ARCH/.
END
	exit 1
fi

if [ "$1" = test-all ] && [ ! -x "$oldest/bin/ansible-playbook" ] && ! oldest_ansible; then
	cat >&2 <<END
make test-all needs ansible-core 2.14 in .tools/ansible-2.14, and can fetch it only on Debian 12,
with micromamba, mamba or conda on PATH. Elsewhere, with Python 3.9 to 3.11:

  python3 -m venv --clear .tools/ansible-2.14
  .tools/ansible-2.14/bin/pip install 'ansible-core==2.14.*'
END
	exit 1
fi

# In a prefix of its own, so that its libraries have no say in which Python or Ansible is installed.
if [ "$1" = test-all ] && [ ! -x "$postgresql/bin/postgres" ] && ! from_conda_forge "$postgresql" postgresql=18.6; then
	cat >&2 <<END
make test-all needs PostgreSQL in .tools/postgresql. Put micromamba, mamba or conda on PATH and run it again,
or link an installation of version 16 or later there:

  mkdir -p .tools && ln -s /usr/lib/postgresql/17 .tools/postgresql
END
	exit 1
fi

if [ "$1" = test-all ] && [ ! -x "$minio/bin/minio" ] && ! from_conda_forge "$minio" minio-server=2025.01.20.14.49.07; then
	echo "make test-all needs MinIO's server as .tools/minio/bin/minio. Put micromamba, mamba or conda on PATH and run it again." >&2
	exit 1
fi
