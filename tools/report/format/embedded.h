/* Builds text files of this folder into the command. */
#pragma once

/* Defines `name` as the text of a file in page/. mk/reports.mk must know of the dependency. */
#define EMBED_TEXT(name, file)                                    \
	extern const char(name)[];                                \
	__asm__(".pushsection .rodata\n" #name ":\n"              \
		".incbin \"tools/report/format/page/" file "\"\n" \
		".byte 0\n.popsection")
