//! The loop that runs decoded code. Calls use a stack of its own, never Rust's.

use std::io::Write;

use cranelift_entity::PrimaryMap;

use super::code::{Code, Library, Register, Routine};
use super::memory::Memory;
use super::{Finished, Limits, Trap, printf};
use crate::ir::{Builtin, FunctionId, Type};

/// Work on this many bytes counts as one step against the limit.
const BYTES_PER_STEP: usize = 32;

/// A call in progress.
#[derive(Clone, Copy)]
struct Frame<'a> {
    routine: &'a Routine,
    /// The position of its next code.
    next: usize,
    /// Where its registers start.
    base: usize,
    /// How many objects there were when it began.
    objects: usize,
    /// The caller's register for its result.
    result: Register,
}

/// Why a frame stopped running.
enum Pause {
    Calls { callee: FunctionId, to: Register, first: u32, count: u32 },
    Returns(i64),
    Exits(u8),
}

struct Machine<'a> {
    memory: Memory,
    out: &'a mut dyn Write,
    errors: &'a mut dyn Write,
    limits: Limits,
    steps: u64,
    /// The bytes taken by frames and their registers.
    frame_bytes: usize,
}

pub fn run(
    routines: &PrimaryMap<FunctionId, Routine>,
    main: FunctionId,
    memory: Memory,
    limits: Limits,
    out: &mut dyn Write,
    errors: &mut dyn Write,
) -> Result<Finished, Trap> {
    let routine = &routines[main];
    let mut frame = Frame { routine, next: 0, base: 0, objects: memory.object_count(), result: 0 };
    let mut machine = Machine { memory, out, errors, limits, steps: 0, frame_bytes: 0 };
    let mut registers = routine.constants.clone();
    registers.resize(routine.frame_size, 0);
    let mut callers = Vec::new();
    loop {
        match machine.resume(&mut frame, &mut registers)? {
            Pause::Calls { callee, to, first, count } => {
                let (routine, base) = (&routines[callee], frame.base + frame.routine.frame_size);
                let end = base + routine.frame_size;
                if end > registers.len() {
                    machine.frame_bytes = end * size_of::<i64>() + size_of_val(&callers[..]);
                    machine.check_room(0)?;
                    registers.resize(end, 0);
                }
                machine.charge(size_of_val(&routine.constants[..]));
                let (old, new) = registers[frame.base..].split_at_mut(frame.routine.frame_size);
                let (constants, params) = new.split_at_mut(routine.constants.len());
                constants.copy_from_slice(&routine.constants);
                for (param, &arg) in params.iter_mut().zip(arguments(frame.routine, first, count)) {
                    *param = old[arg as usize];
                }
                callers.push(frame);
                let objects = machine.memory.object_count();
                frame = Frame { routine, next: 0, base, objects, result: to };
            }
            Pause::Exits(status) => return Ok(Finished { status, steps: machine.steps }),
            Pause::Returns(value) => {
                let Some(caller) = callers.pop() else {
                    return Ok(Finished { status: value as u8, steps: machine.steps });
                };
                machine.memory.release(frame.objects);
                registers[caller.base + frame.result as usize] = value;
                frame = caller;
            }
        }
    }
}

fn arguments(routine: &Routine, first: u32, count: u32) -> &[Register] {
    &routine.arguments[first as usize..][..count as usize]
}

/// A frame's registers.
struct Registers<'a>(&'a mut [i64]);

impl std::ops::Index<Register> for Registers<'_> {
    type Output = i64;

    #[inline]
    fn index(&self, register: Register) -> &i64 {
        &self.0[register as usize]
    }
}

impl std::ops::IndexMut<Register> for Registers<'_> {
    #[inline]
    fn index_mut(&mut self, register: Register) -> &mut i64 {
        &mut self.0[register as usize]
    }
}

impl Machine<'_> {
    /// Runs a frame until it calls a function or returns.
    fn resume(&mut self, frame: &mut Frame<'_>, registers: &mut [i64]) -> Result<Pause, Trap> {
        let mut r = Registers(&mut registers[frame.base..]);
        let code = &frame.routine.code[..];
        let (mut next, mut steps) = (frame.next, self.steps);
        let pause = loop {
            next += 1;
            match code[next - 1] {
                Code::Move { to, from } => r[to] = r[from],
                Code::Add32 { to, lhs, rhs } => r[to] = Type::I32.wrap(r[lhs].wrapping_add(r[rhs])),
                Code::Sub32 { to, lhs, rhs } => r[to] = Type::I32.wrap(r[lhs].wrapping_sub(r[rhs])),
                Code::Mul32 { to, lhs, rhs } => r[to] = Type::I32.wrap(r[lhs].wrapping_mul(r[rhs])),
                Code::Binary { op, ty, to, lhs, rhs } => {
                    let Some(result) = op.apply(ty, r[lhs], r[rhs]) else {
                        return Err(Trap::Division);
                    };
                    r[to] = result;
                }
                Code::Compare { predicate, to, lhs, rhs } => {
                    r[to] = -i64::from(predicate.holds(r[lhs], r[rhs]));
                }
                Code::Cast { op, from, ty, to, operand } => r[to] = op.apply(from, ty, r[operand]),
                Code::Select { to, condition, if_true, if_false } => {
                    r[to] = r[if r[condition] != 0 { if_true } else { if_false }];
                }
                Code::Alloca { to, size } => r[to] = self.allocate(size)?,
                Code::Load { ty, size, to, address } => r[to] = self.load(size, r[address], ty)?,
                Code::Store { size, value, address } => self.store(size, r[address], r[value])?,
                Code::Index { size, to, base, index } => {
                    r[to] = r[base].wrapping_add(r[index].wrapping_mul(size.into()));
                }
                Code::CallBuiltin { builtin, to, first, count } => {
                    r[to] = self.builtin(builtin, arguments(frame.routine, first, count), &r)?;
                }
                Code::CallLibrary { routine, to, first, count } => {
                    r[to] = self.library(routine, arguments(frame.routine, first, count), &r)?;
                    if let Library::Exit = routine {
                        break Pause::Exits(r[to] as u8);
                    }
                }
                Code::Jump { to, from, target, cost } => {
                    r[to] = r[from];
                    next = target as usize;
                    steps = self.count(steps, cost)?;
                }
                Code::Branch { predicate, lhs, rhs, targets: [if_true, if_false], cost } => {
                    steps = self.count(steps, cost)?;
                    if predicate.holds(r[lhs], r[rhs]) {
                        next = if_true as usize;
                    } else {
                        // Keeps this a real branch, which the processor can predict and run past.
                        std::hint::cold_path();
                        next = if_false as usize;
                    }
                }
                Code::Call { callee, to, first, count } => {
                    break Pause::Calls { callee, to, first, count };
                }
                Code::Return { result, cost } => {
                    steps = self.count(steps, cost)?;
                    break Pause::Returns(r[result]);
                }
                Code::Unreachable => return Err(Trap::Unreachable),
            }
        };
        (frame.next, self.steps) = (next, steps);
        Ok(pause)
    }

    #[inline]
    fn count(&self, steps: u64, cost: u32) -> Result<u64, Trap> {
        let steps = steps + u64::from(cost);
        if steps > self.limits.steps { Err(Trap::StepLimit) } else { Ok(steps) }
    }

    /// Brings the limit nearer for work on many bytes, which leaves the count of steps true.
    fn charge(&mut self, bytes: usize) {
        self.limits.steps = self.limits.steps.saturating_sub((bytes / BYTES_PER_STEP) as u64);
    }

    fn check_room(&self, more: u64) -> Result<(), Trap> {
        let used = (self.frame_bytes + self.memory.bytes_in_use()) as u64;
        if used + more > self.limits.memory_bytes as u64 {
            Err(Trap::StackOverflow)
        } else {
            Ok(())
        }
    }

    fn allocate(&mut self, size: u64) -> Result<i64, Trap> {
        self.check_room(size)?;
        self.charge(size as usize);
        Ok(self.memory.allocate(size as usize))
    }

    #[inline]
    fn load(&self, size: u8, address: i64, ty: Type) -> Result<i64, Trap> {
        match size {
            1 => self.memory.load::<1>(address, ty),
            2 => self.memory.load::<2>(address, ty),
            4 => self.memory.load::<4>(address, ty),
            _ => self.memory.load::<8>(address, ty),
        }
    }

    #[inline]
    fn store(&mut self, size: u8, address: i64, value: i64) -> Result<(), Trap> {
        match size {
            1 => self.memory.store::<1>(address, value),
            2 => self.memory.store::<2>(address, value),
            4 => self.memory.store::<4>(address, value),
            _ => self.memory.store::<8>(address, value),
        }
    }

    #[inline(never)]
    fn builtin(
        &mut self,
        builtin: Builtin,
        args: &[Register],
        r: &Registers<'_>,
    ) -> Result<i64, Trap> {
        let mut args =
            CallArguments { memory: &self.memory, values: args.iter().map(|&arg| r[arg]) };
        let first = args.next()?;
        if builtin == Builtin::Printf {
            let format = self.memory.string(first, usize::MAX)?;
            let printed = printf::write(format, &mut args, self.out)?;
            self.charge(format.len() + printed);
            return Ok(Type::I32.wrap(printed as i64));
        }
        let (source, size) = (args.next()?, args.next()? as usize);
        match builtin {
            Builtin::Memcpy => self.memory.copy(first, source, size)?,
            _ => self.memory.fill(first, source as u8, size)?,
        }
        self.charge(size);
        Ok(0)
    }

    /// The result of a routine; for `exit`, its status.
    #[cold]
    fn library(
        &mut self,
        routine: Library,
        args: &[Register],
        r: &Registers<'_>,
    ) -> Result<i64, Trap> {
        let mut args =
            CallArguments { memory: &self.memory, values: args.iter().map(|&arg| r[arg]) };
        let first = args.next()?;
        match routine {
            Library::Exit => Ok(first),
            Library::Fflush => Ok(self.out.flush().map(|()| 0)?),
            Library::Putchar => Ok(self.out.write_all(&[first as u8]).map(|()| first & 0xff)?),
            Library::Puts => {
                let line = [self.memory.string(first, usize::MAX)?, b"\n"].concat();
                self.out.write_all(&line)?;
                self.charge(line.len());
                Ok(line.len() as i64)
            }
            Library::Dprintf => {
                let format = self.memory.string(args.next()?, usize::MAX)?;
                let stream: &mut dyn Write = if first == 1 { self.out } else { self.errors };
                let printed = printf::write(format, &mut args, stream)?;
                self.charge(format.len() + printed);
                Ok(Type::I32.wrap(printed as i64))
            }
        }
    }
}

struct CallArguments<'a, I> {
    memory: &'a Memory,
    values: I,
}

impl<I: Iterator<Item = i64>> CallArguments<'_, I> {
    fn next(&mut self) -> Result<i64, Trap> {
        self.values.next().ok_or(Trap::MissingArgument)
    }
}

impl<I: Iterator<Item = i64>> printf::Arguments for CallArguments<'_, I> {
    type Error = Trap;

    fn int(&mut self) -> Result<i32, Trap> {
        Ok(self.next()? as i32)
    }

    fn string(&mut self, most: usize) -> Result<&[u8], Trap> {
        self.memory.string(self.next()?, most)
    }
}
