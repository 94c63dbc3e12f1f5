# Debian's Linux with its KVM modules, in which tests/system/kvm.sh runs bareprof.
TEST_PACKAGES += busybox-static cpio xz-utils zstd
TEST_PARTS += $(B)/kvm-host/vmlinux

$(B)/kvm-host/vmlinux:
	$(call run,GET,tests/get-kvm-host $@)
