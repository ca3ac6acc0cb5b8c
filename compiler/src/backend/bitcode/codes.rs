//! The numbers that LLVM's bitcode gives to blocks, records and operators.

use crate::ir::{BinaryOp, CastOp, Predicate};

pub mod block {
    pub const MODULE: u64 = 8;
    pub const ATTRIBUTE_LISTS: u64 = 9;
    pub const ATTRIBUTE_GROUPS: u64 = 10;
    pub const CONSTANTS: u64 = 11;
    pub const FUNCTION: u64 = 12;
    pub const IDENTIFICATION: u64 = 13;
    pub const LOCAL_NAMES: u64 = 14;
    pub const TYPES: u64 = 17;
    pub const STRING_TABLE: u64 = 23;
}

pub mod module {
    pub const VERSION: u64 = 1;
    pub const GLOBAL: u64 = 7;
    pub const FUNCTION: u64 = 8;
    pub const SOURCE_FILENAME: u64 = 16;
}

pub mod attribute {
    pub const LIST: u64 = 2;
    pub const GROUP: u64 = 3;
    /// The kind of attribute that has no argument.
    pub const ENUM_KIND: u64 = 0;
    pub const SIGN_EXTEND: u64 = 24;
    pub const ZERO_EXTEND: u64 = 34;
}

pub mod identification {
    pub const PRODUCER: u64 = 1;
    pub const EPOCH: u64 = 2;
}

pub mod names {
    pub const VALUE: u64 = 1;
    pub const BLOCK: u64 = 2;
    pub const TABLE: u64 = 1;
}

pub mod types {
    pub const COUNT: u64 = 1;
    pub const VOID: u64 = 2;
    pub const INTEGER: u64 = 7;
    pub const POINTER: u64 = 8;
    pub const ARRAY: u64 = 11;
    pub const FUNCTION: u64 = 21;
}

pub mod constant {
    pub const SET_TYPE: u64 = 1;
    pub const UNDEF: u64 = 3;
    pub const INTEGER: u64 = 4;
    pub const STRING: u64 = 8;
    pub const NULL: u64 = 2;
    pub const INBOUNDS_ELEMENT_PTR: u64 = 20;
}

pub mod instruction {
    pub const BLOCK_COUNT: u64 = 1;
    pub const BINARY: u64 = 2;
    pub const CAST: u64 = 3;
    pub const RETURN: u64 = 10;
    pub const BRANCH: u64 = 11;
    pub const UNREACHABLE: u64 = 15;
    pub const PHI: u64 = 16;
    pub const ALLOCA: u64 = 19;
    pub const LOAD: u64 = 20;
    pub const COMPARE: u64 = 28;
    pub const SELECT: u64 = 29;
    pub const CALL: u64 = 34;
    pub const ELEMENT_PTR: u64 = 43;
    pub const STORE: u64 = 44;
}

pub const BITCAST: u64 = 11;

/// Flags which say that a record states its type, and does not leave it to a pointer's.
pub const ALLOCA_STATES_TYPE: u64 = 1 << 6;
pub const CALL_STATES_TYPE: u64 = 1 << 15;
pub const GLOBAL_STATES_TYPE: u64 = 1 << 1;

pub const GLOBAL_IS_CONSTANT: u64 = 1;
/// The position of this flag among the fields of a function's record.
pub const FUNCTION_IS_DSO_LOCAL: usize = 15;
pub const INTERNAL_LINKAGE: u64 = 3;
pub const PRIVATE_LINKAGE: u64 = 9;
pub const LOCAL_UNNAMED_ADDRESS: u64 = 2;

pub fn alignment(bytes: u32) -> u64 {
    u64::from(bytes.ilog2()) + 1
}

pub fn binary(op: BinaryOp) -> u64 {
    match op {
        BinaryOp::Add => 0,
        BinaryOp::Sub => 1,
        BinaryOp::Mul => 2,
        BinaryOp::UDiv => 3,
        BinaryOp::SDiv => 4,
        BinaryOp::URem => 5,
        BinaryOp::SRem => 6,
        BinaryOp::Shl => 7,
        BinaryOp::LShr => 8,
        BinaryOp::AShr => 9,
        BinaryOp::And => 10,
        BinaryOp::Or => 11,
        BinaryOp::Xor => 12,
    }
}

pub fn cast(op: CastOp) -> u64 {
    match op {
        CastOp::Trunc => 0,
        CastOp::ZExt => 1,
        CastOp::SExt => 2,
    }
}

pub fn predicate(predicate: Predicate) -> u64 {
    match predicate {
        Predicate::Eq => 32,
        Predicate::Ne => 33,
        Predicate::Ugt => 34,
        Predicate::Uge => 35,
        Predicate::Ult => 36,
        Predicate::Ule => 37,
        Predicate::Sgt => 38,
        Predicate::Sge => 39,
        Predicate::Slt => 40,
        Predicate::Sle => 41,
    }
}
