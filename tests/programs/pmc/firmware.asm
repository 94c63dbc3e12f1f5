; An option ROM, less its last byte, the checksum. Like some servers' firmware, it leaves general
; counter 0 and fixed counters 1 and 2 running.
bits 16

%macro write_msr 3
	mov ecx, %1
	mov edx, %2
	mov eax, %3
	wrmsr
%endmacro

	db 0x55, 0xaa, 1
	pushad
	write_msr 0x186, 0, 0x43003c
	write_msr 0x38d, 0, 0x330
	write_msr 0x38f, 6, 1
	popad
	retf
	times 511 - ($ - $$) db 0
