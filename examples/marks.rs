//! The regions of bareprof.h, from Rust. Try: rustc -O marks.rs && bareprof stat -- ./marks
use std::arch::asm;
use std::ffi::CString;

const BEGIN: usize = 0x0ba7_e000;
const END: usize = BEGIN + 1;

/// Linux has no such system call, so there a mark does nothing.
fn mark(number: usize, argument: usize) {
    unsafe {
        asm!("syscall", inout("rax") number => _, in("rdi") argument,
             out("rcx") _, out("r11") _, options(nostack));
    }
}

fn region(name: &str, iterations: usize, mut work: impl FnMut()) {
    let name = CString::new(name).unwrap();
    mark(BEGIN, name.as_ptr() as usize);
    for _ in 0..iterations {
        work();
    }
    mark(END, iterations);
}

fn main() {
    let mut texts = Vec::new();
    region("format", 100, || texts.push(format!("{:?}", texts.len())));
    println!("{}", texts.len());
}
