//! Detects the format of an archive and passes its entries to an [`Extractor`].

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
use zip::result::ZipError;
use zip::{CompressionMethod, ExtraField, ZipArchive};

use super::error::CopyError;
use super::extract::{EntryKind, EntryMetadata, Extractor};
use super::tree;

const ARCHIVE_SUFFIXES: [&str; 12] = [
    ".zip", ".7z", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tbz", ".tar.xz", ".txz",
    ".tar.zst", ".tzst",
];
/// The formats that can be read, for messages.
pub(in crate::grade) const SUPPORTED_FORMATS: &str =
    "zip, 7z, tar, tar.gz, tar.bz2, tar.xz or tar.zst";
const ENCRYPTED_MESSAGE: &str = "the archive is encrypted; create it without a password";
/// The largest dictionary that an xz or 7z decoder may allocate.
const MAX_DECODER_MEMORY_KIB: u32 = 1 << 20;
const FILE_TYPE_MASK: u32 = 0o170_000;
const SYMLINK_FILE_TYPE: u32 = 0o120_000;

/// The characters of code page 437 from 0x80 upwards.
const CP437_UPPER_HALF: &str = "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»\
    ░▒▓│┤╡╢╖╕╣║╗╝╜╛┐└┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u{a0}";

/// Returns `name` without its archive suffix, or `None` if it has no supported one.
pub(in crate::grade) fn strip_archive_suffix(name: &str) -> Option<&str> {
    let lowercase = name.to_ascii_lowercase();
    ARCHIVE_SUFFIXES.iter().find_map(|suffix| Some(&name[..lowercase.strip_suffix(suffix)?.len()]))
}

/// Reads the archive at `path`. Students rename archives, so its magic number selects the format.
pub(super) fn read_archive(path: &Path, extractor: &mut Extractor) -> Result<(), CopyError> {
    if !path.metadata()?.is_file() {
        return Err(CopyError::from_cause("it is not a directory or a regular file"));
    }
    let (header, file) = (tree::read_prefix(path, 512)?, BufReader::new(File::open(path)?));
    match header[..] {
        _ if header.get(257..262) == Some(b"ustar") => read_tar(file, extractor),
        [b'P', b'K', ..] => read_zip(file, extractor),
        [b'7', b'z', 0xbc, 0xaf, ..] => read_7z(file, extractor),
        [0x1f, 0x8b, ..] => read_tar(flate2::read::MultiGzDecoder::new(file), extractor),
        [b'B', b'Z', b'h', ..] => read_tar(bzip2::read::MultiBzDecoder::new(file), extractor),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            let decoder = lzma_rust2::XzReader::new_mem_limit(file, true, MAX_DECODER_MEMORY_KIB);
            read_tar(decoder, extractor)
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            read_tar(ZstdReader { source: file, frame: FrameDecoder::new() }, extractor)
        }
        [b'R', b'a', b'r', b'!', ..] => Err(create_unsupported_error("the RAR format")),
        [] => Err(CopyError::from_cause("the file is empty")),
        // A tar from before POSIX has no magic number, only a checksum in octal.
        _ if header.get(149..154).is_some_and(|sum| sum.iter().all(u8::is_ascii_digit)) => {
            read_tar(file, extractor)
        }
        _ => Err(create_unsupported_error("its format")),
    }
}

fn create_unsupported_error(feature: &str) -> CopyError {
    CopyError::from_cause(format!("{feature} is not supported; use {SUPPORTED_FORMATS}"))
}

fn create_method_error(method: impl std::fmt::Display) -> CopyError {
    CopyError::from_cause(format!(
        "compression method {method} is not supported; use Deflate, bzip2 or LZMA"
    ))
}

/// Classifies an entry of a zip or 7z archive, where a symlink's contents are its target.
fn classify_entry(is_directory: bool, mode: Option<u32>, contents: &mut dyn Read) -> EntryKind<'_> {
    if is_directory {
        EntryKind::Directory
    } else if mode.is_some_and(|mode| mode & FILE_TYPE_MASK == SYMLINK_FILE_TYPE) {
        let mut target = Vec::new();
        match contents.take(4096).read_to_end(&mut target) {
            Ok(_) => EntryKind::Symlink(OsString::from_vec(target).into()),
            Err(error) => EntryKind::Unreadable(error.into()),
        }
    } else {
        EntryKind::File(contents)
    }
}

/// Converts a count of 100 ns intervals since 1601.
fn convert_windows_time(ticks: u64) -> Option<SystemTime> {
    const UNIX_EPOCH_TICKS: u64 = 116_444_736_000_000_000;
    let nanoseconds = ticks.checked_sub(UNIX_EPOCH_TICKS)?.checked_mul(100)?;
    UNIX_EPOCH.checked_add(Duration::from_nanos(nanoseconds))
}

fn read_zip(file: BufReader<File>, extractor: &mut Extractor) -> Result<(), CopyError> {
    let mut archive = ZipArchive::new(file).map_err(convert_zip_error)?;
    let components = archive.file_names_raw().flat_map(|name| name.split(is_zip_separator));
    let utf8_components: HashSet<String> = components
        .filter(|component| !component.is_ascii())
        .filter_map(|component| String::from_utf8(component.to_vec()).ok())
        .collect();
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(convert_zip_error)?;
        let is_from_unix = entry.system() == zip::System::Unix;
        let name = decode_zip_name(entry.name_raw(), is_from_unix, &utf8_components);
        let is_directory = entry.name_raw().last().is_some_and(is_zip_separator);
        let mode = Some(entry.external_attributes() >> 16).filter(|&mode| mode != 0);
        let metadata = EntryMetadata { mode, modified: get_zip_time(&entry) };
        let (is_encrypted, method) = (entry.encrypted(), entry.compression());
        drop(entry);
        let mut contents;
        let kind = if is_directory {
            EntryKind::Directory
        } else if is_encrypted {
            EntryKind::Unreadable(CopyError::from_cause(ENCRYPTED_MESSAGE))
        } else if method != CompressionMethod::LZMA
            && !zip::SUPPORTED_COMPRESSION_METHODS.contains(&method)
        {
            EntryKind::Unreadable(create_method_error(method))
        } else {
            match archive.by_index(index) {
                Ok(entry) => {
                    contents = entry;
                    classify_entry(false, mode, &mut contents)
                }
                Err(error) => EntryKind::Unreadable(convert_zip_error(error)),
            }
        };
        extractor.add_entry(&name, kind, metadata)?;
    }
    Ok(())
}

fn convert_zip_error(error: ZipError) -> CopyError {
    match error {
        ZipError::Io(error) => error.into(),
        error => CopyError::from_cause(error),
    }
}

/// Returns the most precise time that `entry` has. A DOS time has no time zone, and is read as UTC.
fn get_zip_time(entry: &zip::read::ZipFile<BufReader<File>>) -> Option<SystemTime> {
    let ntfs_time = entry.extra_data_fields().find_map(|field| match field {
        ExtraField::Ntfs(times) => convert_windows_time(times.mtime()),
        _ => None,
    });
    let unix_time = entry.extra_data_fields().find_map(|field| match field {
        ExtraField::ExtendedTimestamp(times) => {
            Some(UNIX_EPOCH + Duration::from_secs(times.mod_time()?.into()))
        }
        _ => None,
    });
    let parse_dos_time = || humantime::parse_rfc3339_weak(&entry.last_modified()?.to_string()).ok();
    ntfs_time.or(unix_time).or_else(parse_dos_time)
}

fn is_zip_separator(byte: &u8) -> bool {
    matches!(byte, b'/' | b'\\')
}

/// Converts an entry's name to a path. Components that differ in the archive differ in the path.
///
/// A component that is not UTF-8 is decoded as CP437, unless the result is among `utf8_components`.
/// Unix tools store a name's bytes unchanged, and a Makefile may contain the same bytes, so those
/// are decoded only if every non-ASCII byte is one of the accented letters of CP437.
fn decode_zip_name(name: &[u8], is_from_unix: bool, utf8_components: &HashSet<String>) -> PathBuf {
    let decode_byte = |&byte: &u8| match byte.checked_sub(0x80) {
        Some(index) => CP437_UPPER_HALF.chars().nth(index.into()),
        None => Some(char::from(byte)),
    };
    let decode_component = |component: &[u8]| {
        let is_cp437 = str::from_utf8(component).is_err()
            && (!is_from_unix || component.iter().all(|&byte| byte <= 0xa5));
        let decoded =
            is_cp437.then(|| component.iter().filter_map(decode_byte).collect::<String>());
        match decoded.filter(|decoded| !utf8_components.contains(decoded)) {
            Some(decoded) => decoded.into(),
            None => OsString::from_vec(component.to_vec()),
        }
    };
    let has_literal_backslashes = is_from_unix && name.contains(&b'/');
    name.split(|byte| if has_literal_backslashes { *byte == b'/' } else { is_zip_separator(byte) })
        .map(decode_component)
        .collect()
}

fn read_tar(stream: impl Read, extractor: &mut Extractor) -> Result<(), CopyError> {
    let stream_limit = extractor.quota.get_stream_limit();
    let mut archive = tar::Archive::new(stream.take(stream_limit));
    let result = read_tar_entries(&mut archive, extractor);
    if archive.into_inner().limit() == 0 {
        extractor.quota.charge(stream_limit, 0)?;
    }
    result
}

fn read_tar_entries(
    archive: &mut tar::Archive<impl Read>,
    extractor: &mut Extractor,
) -> Result<(), CopyError> {
    use tar::EntryType;
    for entry in archive.entries()? {
        let mut entry = entry?;
        let entry_type = entry.header().entry_type();
        if entry_type == EntryType::XGlobalHeader {
            continue;
        }
        let name = entry.path()?.into_owned();
        let target = entry.link_name()?.unwrap_or_default().into_owned();
        let metadata =
            EntryMetadata { mode: entry.header().mode().ok(), modified: get_tar_time(&mut entry) };
        let kind = match entry_type {
            EntryType::Directory => EntryKind::Directory,
            EntryType::Regular if entry.path_bytes().ends_with(b"/") => EntryKind::Directory,
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                EntryKind::File(&mut entry)
            }
            EntryType::Symlink => EntryKind::Symlink(target),
            EntryType::Link => EntryKind::HardLink(target),
            _ => EntryKind::Special,
        };
        extractor.add_entry(&name, kind, metadata)?;
    }
    Ok(())
}

/// Returns the time in the entry's pax header, which has fractions of a second, or else its own.
fn get_tar_time(entry: &mut tar::Entry<impl Read>) -> Option<SystemTime> {
    let header_time = entry.header().mtime().ok().map(Duration::from_secs);
    let pax_time = entry.pax_extensions().ok().flatten().and_then(|extensions| {
        let mtime = extensions.flatten().find(|extension| extension.key_bytes() == b"mtime")?;
        Duration::try_from_secs_f64(mtime.value().ok()?.parse().ok()?).ok()
    });
    UNIX_EPOCH.checked_add(pax_time.or(header_time)?)
}

fn read_7z(file: BufReader<File>, extractor: &mut Extractor) -> Result<(), CopyError> {
    /// If this attribute is set, the upper 16 bits of the attributes are a Unix mode.
    const UNIX_EXTENSION: u32 = 0x8000;
    let password = sevenz_rust2::Password::empty();
    let mut archive = sevenz_rust2::ArchiveReader::new_with_memory_limit(
        file,
        password,
        MAX_DECODER_MEMORY_KIB as usize,
    )
    .map_err(convert_7z_error)?;
    archive.set_thread_count(1);
    // Skipped entries of a solid archive are decompressed too.
    let total_bytes =
        archive.archive().files.iter().fold(0, |total, entry| entry.size.saturating_add(total));
    let stream_limit = extractor.quota.get_stream_limit();
    if total_bytes > stream_limit {
        extractor.quota.charge(stream_limit, 0)?;
    }
    let mut result = Ok(());
    let read_result = archive.for_each_entries(|entry, contents| {
        let attributes = entry.windows_attributes;
        let mode = (attributes & UNIX_EXTENSION != 0).then_some(attributes >> 16);
        let modified = convert_windows_time(entry.last_modified_date.into());
        if result.is_ok() && !entry.is_anti_item {
            let name = if mode.is_some() { &entry.name } else { &entry.name.replace('\\', "/") };
            let kind = classify_entry(entry.is_directory, mode, contents);
            result = extractor.add_entry(name.as_ref(), kind, EntryMetadata { mode, modified });
        }
        if result.is_ok() {
            io::copy(contents, &mut io::sink())?;
        }
        Ok(result.is_ok())
    });
    result.and(read_result.map_err(convert_7z_error))
}

fn convert_7z_error(error: sevenz_rust2::Error) -> CopyError {
    use sevenz_rust2::Error;
    match error {
        Error::PasswordRequired => CopyError::from_cause(ENCRYPTED_MESSAGE),
        Error::UnsupportedCompressionMethod(method) if method.contains("AES") => {
            CopyError::from_cause(ENCRYPTED_MESSAGE)
        }
        Error::UnsupportedCompressionMethod(method) => create_method_error(method),
        Error::Io(error, _) => error.into(),
        error => CopyError::from_cause(format!("the 7z archive is invalid ({error})")),
    }
}

/// Decodes all frames of a Zstandard stream. The reader of `ruzstd` stops after the first.
struct ZstdReader {
    source: BufReader<File>,
    frame: FrameDecoder,
}

impl Read for ZstdReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                let strategy = BlockDecodingStrategy::UptoBlocks(1);
                self.frame.decode_blocks(&mut self.source, strategy).map_err(io::Error::other)?;
            } else if self.source.fill_buf()?.is_empty() {
                return Ok(0);
            } else {
                match self.frame.reset(&mut self.source) {
                    Err(FrameDecoderError::ReadFrameHeaderError(
                        ReadFrameHeaderError::SkipFrame { length, .. },
                    )) => self.source.seek_relative(length.into())?,
                    result => result.map_err(io::Error::other)?,
                }
            }
        }
        self.frame.read(buffer)
    }
}
