//! Plain loops, compiled for the best instruction set that the processor has.

use pulp::{Arch, Simd, WithSimd};

/// Runs `work`, which must be marked `#[inline(always)]`, with run-time SIMD.
///
/// `Arch::dispatch` takes closures too, but calls most through a shim that is not inlined, and
/// that leaves their loops on the baseline instruction set.
#[inline(always)]
pub(crate) fn vectorised<R>(work: impl FnMut() -> R) -> R {
    struct Work<F>(F);

    impl<R, F: FnMut() -> R> WithSimd for Work<F> {
        type Output = R;

        #[inline(always)]
        fn with_simd<S: Simd>(mut self, _: S) -> R {
            (self.0)()
        }
    }

    Arch::new().dispatch(Work(work))
}
