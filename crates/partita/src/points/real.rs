//! The two float types, with the SIMD operations that kernels need from both.

use std::fmt::{Debug, Display};
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};

use pulp::Simd;

/// `f32` or `f64`.
pub trait Real:
    bytemuck::Pod
    + Default
    + Debug
    + Display
    + PartialOrd
    + Send
    + Sync
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + AddAssign
{
    /// Zero.
    const ZERO: Self;
    /// Positive infinity.
    const INFINITY: Self;
    /// The gap between 1 and the next number.
    const EPSILON: f64;
    /// The nearest value of this type.
    fn from_f64(value: f64) -> Self;
    /// The same value, widened.
    fn to_f64(self) -> f64;
    /// Neither NaN nor infinite.
    fn is_finite(self) -> bool;

    #[doc(hidden)]
    type Lanes<S: Simd>: bytemuck::Pod;
    #[doc(hidden)]
    fn splat<S: Simd>(simd: S, value: Self) -> Self::Lanes<S>;
    #[doc(hidden)]
    fn sub_lanes<S: Simd>(simd: S, a: Self::Lanes<S>, b: Self::Lanes<S>) -> Self::Lanes<S>;
    #[doc(hidden)]
    fn min_lanes<S: Simd>(simd: S, a: Self::Lanes<S>, b: Self::Lanes<S>) -> Self::Lanes<S>;
    #[doc(hidden)]
    fn mul_add_lanes<S: Simd>(
        simd: S,
        a: Self::Lanes<S>,
        b: Self::Lanes<S>,
        addend: Self::Lanes<S>,
    ) -> Self::Lanes<S>;
}

macro_rules! real {
    ($float:ident, $lanes:ident, $splat:ident, $sub:ident, $min:ident, $mul_add:ident) => {
        impl Real for $float {
            const ZERO: Self = 0.0;
            const INFINITY: Self = $float::INFINITY;
            const EPSILON: f64 = $float::EPSILON as f64;
            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as $float
            }
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }
            #[inline(always)]
            fn is_finite(self) -> bool {
                $float::is_finite(self)
            }

            type Lanes<S: Simd> = S::$lanes;
            #[inline(always)]
            fn splat<S: Simd>(simd: S, value: Self) -> S::$lanes {
                simd.$splat(value)
            }
            #[inline(always)]
            fn sub_lanes<S: Simd>(simd: S, a: S::$lanes, b: S::$lanes) -> S::$lanes {
                simd.$sub(a, b)
            }
            #[inline(always)]
            fn min_lanes<S: Simd>(simd: S, a: S::$lanes, b: S::$lanes) -> S::$lanes {
                simd.$min(a, b)
            }
            #[inline(always)]
            fn mul_add_lanes<S: Simd>(
                simd: S,
                a: S::$lanes,
                b: S::$lanes,
                addend: S::$lanes,
            ) -> S::$lanes {
                simd.$mul_add(a, b, addend)
            }
        }
    };
}

real!(f32, f32s, splat_f32s, sub_f32s, min_f32s, mul_add_e_f32s);
real!(f64, f64s, splat_f64s, sub_f64s, min_f64s, mul_add_e_f64s);
