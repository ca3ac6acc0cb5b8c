//! What the simulator catches, and the instructions that our compiler does not use.

use uscheck::execute::pic::{self, Device, End, Image, Landmarks, Run};

/// Runs words from address 0 until control passes the last.
fn run(device: Device, words: &[u16]) -> Run {
    let image: Image = (0..).zip(words.iter().copied()).collect();
    pic::simulate(device, &image, Landmarks { exit: words.len() as u16, overflow: None }, 1000)
}

#[test]
fn faults_stop_a_run() {
    for (words, fault) in [
        (&[0x2000][..], "the hardware stack overflowed"),
        (&[0x0008], "the hardware stack empty"),
        (&[0x2810], "empty flash"),
        (&[0x008E], "invalid address 0xe"),
        (&[0x0099], "off or busy"),
        (&[0x3D70], "no instruction"),
    ] {
        let end = run(Device::Pic16f887, words).end;
        assert!(matches!(&end, End::Faulted(how) if how.contains(fault)), "{end:?}");
    }
    assert_eq!(run(Device::Pic16f887, &[0x2800]).end, End::OutOfCycles);
}

#[test]
fn ram_does_not_start_as_zeros() {
    // movf 0x70,w; iorwf 0x71,w
    assert_ne!(run(Device::Pic16f1788, &[0x0870, 0x0471]).end, End::Exited(0));
}

#[test]
fn relative_jumps_and_fsr_steps_work() {
    let words = [
        0x3070, 0x0084, 0x0185, // FSR0 = 0x70
        0x3002, 0x001A, // movlw 2; movwi FSR0++
        0x313F, 0x0103, 0x0012, // addfsr FSR0,-1; clrw; moviw FSR0++
        0x000B, 0x3E10, 0x3E10, // brw, past two addlw
        0x3201, 0x3E10, 0x3E01, // bra, past one; addlw 1
    ];
    let run = run(Device::Pic16f1788, &words);
    assert_eq!((run.end, run.cycles), (End::Exited(3), 13));
}

#[test]
fn damaged_hex_is_refused() {
    assert_eq!(pic::read_hex(b":020000000930C5\n:00000001FF\n"), Ok([(0, 0x3009)].into()));
    assert!(pic::read_hex(b":020000000931C5\n:00000001FF\n").is_err());
    assert!(pic::read_hex(b":020000000930C5\n").is_err());
}
