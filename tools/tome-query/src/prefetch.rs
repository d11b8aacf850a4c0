//! A query would spend much of its time waiting for the records of the cells that it enters.

/// Starts bringing a value into the processor's cache, where it has an instruction for that.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    #[expect(unsafe_code, reason = "a vector instruction")]
    // SAFETY: every x86-64 processor has SSE, and the instruction changes nothing that a program can see.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(std::ptr::from_ref(value).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = value;
}
