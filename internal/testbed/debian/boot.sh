# The host's first process. Descriptor 3 is the disk, $1 the key that may log in, and the host ends with its input.
set -eu
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
read -r pid_on_machine _ </proc/self/stat

mount -t tmpfs -o mode=755 disk /tmp
cd /tmp
tar --extract --numeric-owner --exclude='./dev/*' <&3
exec 3<&-
for device in null zero random urandom tty; do
	touch dev/$device
	mount --bind /dev/$device dev/$device
done
mkdir dev/pts dev/shm mnt/machine
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
chmod 1777 dev/shm
ln -s pts/ptmx dev/ptmx
ln -s /proc/self/fd dev/fd
mount -t proc proc proc
mount -t sysfs -o ro sysfs sys
pivot_root . mnt/machine
umount --lazy /mnt/machine
cd /

hostname debian
echo debian >/etc/hostname
echo '127.0.0.1 localhost debian' >/etc/hosts
: >/etc/resolv.conf
ip link set lo up
touch --date=2000-01-01 /var/lib/apt/lists # they are empty, however new the disk is
mkdir -p /run/sshd /run/lock
ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/ssh_host_ed25519_key
install -d -o admin -g admin -m 700 /home/admin/.ssh
echo "$1" >/home/admin/.ssh/authorized_keys

echo "$pid_on_machine $(cat /etc/ssh/ssh_host_ed25519_key.pub)"
# Ignoring its children's ends makes the kernel clear them away. A service that has stopped would otherwise seem to run.
exec env --ignore-signal=CHLD cat
