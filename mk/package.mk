# make install [PREFIX=/usr/local] [DESTDIR=], make uninstall, and make deb.
PREFIX ?= /usr/local
export PREFIX DESTDIR
TO = "$$DESTDIR$$PREFIX"
TEST_PACKAGES += dpkg-dev man-db
PARTS += $(B)/bareprof.1

.PHONY: install install-files uninstall deb

$(B)/bareprof.1: packaging/make-manual packaging/bareprof.1.in $(B)/bareprof
	$(call run,MAN,$< $(B)/bareprof >$@)

install: all
	@$(SUBMAKE) install-files

install-files:
	install -D -m 755 -t $(TO)/bin $(B)/bareprof
	install -D -m 644 -t $(TO)/lib/bareprof $(B)/kernel.elf $(B)/kernel.elf32 $(B)/vdso.so \
		$(B)/loader.efi
	install -D -m 644 -t $(TO)/lib/bareprof/vpmu $(B)/vpmu/plugin.so $(B)/vpmu/turns.so
	install -D -m 644 -t $(TO)/include include/bareprof.h
	install -D -m 644 -t $(TO)/share/man/man1 $(B)/bareprof.1
	install -D -m 644 packaging/bareprof.bash $(TO)/share/bash-completion/completions/bareprof
	for page in $(wildcard *.md LICENSE* docs/*.* docs/*/*.* examples/*.*); do \
		install -D -m 644 $$page $(TO)/share/doc/bareprof/$$page || exit; done

uninstall:
	rm -f $(TO)/bin/bareprof $(TO)/include/bareprof.h $(TO)/share/man/man1/bareprof.1 \
		$(TO)/share/bash-completion/completions/bareprof
	rm -rf $(TO)/lib/bareprof $(TO)/share/doc/bareprof

deb: all
	@scripts/install-packages dpkg-dev
	@rm -rf $(B)/deb
	@$(SUBMAKE) -s install-files DESTDIR=$(B)/deb PREFIX=/usr
	@packaging/make-deb $(B)/deb $(B)
