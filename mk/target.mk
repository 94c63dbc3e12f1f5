# The target: the loader and the command share common/target/, and both link BearSSL.
PACKAGES += libbearssl-dev
HOST_LIBS += -lbearssl
EFI_LIBS += -l:libbearssl.a -L$(dir $(shell $(CC) -print-file-name=libbearssl.a))

$(B)/obj/efi/loader.so: $(call objects,efi,$(call sources,common/target))
$(B)/fuzz/target: $(B)/obj/fuzz/tests/unit/scripted_host.o
