/* The kernel runs in the top 2 GiB. It is loaded at 2 MiB, or at any other multiple of 2 MiB. */
KERNEL_BASE = 0xffffffff80000000;
ENTRY(boot_entry)

PHDRS {
	text PT_LOAD FLAGS(5);
	data PT_LOAD FLAGS(6);
	note PT_NOTE FLAGS(4);
}

SECTIONS {
	. = KERNEL_BASE + 2M;
	kernel_image_start = .;

	.text : AT(ADDR(.text) - KERNEL_BASE) {
		KEEP(*(.boot))
		. = ALIGN(16);
		KEEP(*(.exceptions))
		profiler_text_start = .;
		*kernel/profile/*.o(.text .text.*)
		*drivers/pmc/*.o(.text .text.*)
		*drivers/timer/*.o(.text .text.*)
		profiler_text_end = .;
		*(.text .text.*)
		kernel_text_end = .;
	} :text

	.note.gnu.build-id : { *(.note.gnu.build-id) } :text :note
	.rodata : {
		*(.rodata .rodata.*)
		. = ALIGN(8);
		fixups_start = .;
		KEEP(*(.fixups))
		fixups_end = .;
		entry_rows_start = .;
		KEEP(*(.entry_rows))
		entry_rows_end = .;
	} :text
	.eh_frame : { KEEP(*(.eh_frame)) } :text

	/* An emulator pays dearly for a store to a page that also holds code. */
	.data ALIGN(4K) : { *(.data .data.*) } :data
	.bss : {
		run_state_start = .;
		*kernel/linux/*.o(.bss .bss.*)
		run_state_end = .;
		*(.bss .bss.* COMMON)
	} :data
	kernel_image_end = .;
	ASSERT(. <= KERNEL_BASE + 32M, "boot/entry.asm maps too little for this kernel")

	/DISCARD/ : { *(.comment .note.GNU-stack .note.gnu.property) }
}
