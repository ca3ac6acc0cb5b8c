//! The reference compiler for University Simple C (USC).
//!
//! Data flows one way: [`syntax`] makes a tree, [`lower`] turns it into [`ir`], [`opt`] improves
//! that, and a [`backend`] writes it out. The [`driver`] joins the steps into the `uscc` command.
//! Only [`driver::SystemHost`] does any I/O.

pub mod backend;
pub mod driver;
pub mod ir;
pub mod lower;
pub mod opt;
pub mod spelling;
pub mod syntax;
mod workers;
