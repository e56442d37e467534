//! One relation in a text file, as an `.input` or `.output` describes it.

use crate::Error;
use loopfacts_datalog::{
    Cell, Column, Directive, DirectiveKind, Kind, Program, Relation, Symbols, Table,
};
use loopfacts_names::counted;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const NULLARY_ROW: &str = "()";
const UNCLEAR_ROW: &str =
    "it could be no row or an empty symbol; remove it, or write \"\" and read with rfc4180=true";

pub struct Layout {
    /// `None` for standard input or output.
    file: Option<PathBuf>,
    delimiter: String,
    has_header: bool,
    is_quoted: bool,
}

impl Layout {
    pub fn plain(file: PathBuf) -> Self {
        Self {
            file: Some(file),
            delimiter: "\t".into(),
            has_header: false,
            is_quoted: false,
        }
    }

    pub fn of(relation: &Relation, directive: &Directive, folder: &Path) -> Result<Self, Error> {
        let refuse = |cause: String| Error::Rules(format!("{}: {cause}", directive.location));
        let (stream, extension) = match directive.kind {
            DirectiveKind::Input => ("stdin", "facts"),
            _ => ("stdout", "csv"),
        };
        let name = (directive.parameter("filename"))
            .map_or_else(|| format!("{}.{extension}", relation.name), String::from);
        let mut layout = Self::plain(folder.join(name));
        if folder == Path::new("-") {
            layout.file = None;
        }
        for (key, value) in &directive.parameters {
            let flag = || {
                value
                    .parse()
                    .map_err(|_| refuse(format!("`{key}` must be true or false")))
            };
            match (key.as_str(), value.as_str()) {
                ("IO", "file") | ("filename", _) => {}
                ("IO", value) if value == stream => layout.file = None,
                ("IO", _) => {
                    return Err(refuse(format!(
                        "IO={value} is not supported; use file or {stream}"
                    )));
                }
                ("delimiter", _) => layout.delimiter.clone_from(value),
                ("headers", _) => layout.has_header = flag()?,
                ("rfc4180", _) => layout.is_quoted = flag()?,
                _ => {
                    return Err(refuse(format!(
                        "the parameter `{key}` is not supported; IO, filename, delimiter, headers and rfc4180 are"
                    )));
                }
            }
        }
        if layout.is_quoted && directive.parameter("delimiter").is_none() {
            layout.delimiter = ",".into();
        }
        match layout.delimiter.len() {
            0 => Err(refuse("the delimiter is empty".into())),
            2.. if layout.is_quoted => Err(refuse(
                "with rfc4180 the delimiter must be one ASCII character".into(),
            )),
            _ => Ok(layout),
        }
    }

    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// Hands `each` the fields of every row, one for each column. Its error gains the file and line.
    pub fn read(
        &self,
        columns: &[Column],
        mut each: impl FnMut(&[&str]) -> Result<(), String>,
    ) -> Result<(), Error> {
        let path = self.file().unwrap_or(Path::new("standard input"));
        let text = match self.file() {
            Some(file) => read_text(file),
            None => decode(io::stdin()),
        };
        let text = text.map_err(|error| Error::file(path, format!("cannot read it: {error}")))?;
        let mut is_header = self.has_header;
        let mut row = |line: u64, fields: &[&str]| {
            if std::mem::take(&mut is_header) {
                return check_header(fields, columns)
                    .map_err(|cause| Error::file(path, format!("line {line}: {cause}")));
            }
            (self.fit(fields, columns.len()).and_then(&mut each))
                .map_err(|cause| Error::file(path, format!("line {line}: {cause}")))
        };
        let holds_only_text =
            !columns.is_empty() && columns.iter().all(|column| column.kind == Kind::Symbol);
        let is_blank = |fields: &[&str]| fields.iter().all(|field| field.trim_ascii().is_empty());
        let could_be_row = |fields: &[&str]| holds_only_text && fields.len() == columns.len();
        if !self.is_quoted {
            let (mut fields, mut unclear) = (Vec::new(), None);
            for (number, line) in (1..).zip(text.lines()) {
                fields.clear();
                fields.extend(line.split(&*self.delimiter));
                if is_blank(&fields) && !could_be_row(&fields) {
                    continue;
                }
                if fields.iter().all(|field| field.is_empty()) {
                    unclear = unclear.or((columns.len() == 1).then_some(number));
                    continue;
                }
                if let Some(line) = unclear {
                    return Err(Error::file(path, format!("line {line}: {UNCLEAR_ROW}")));
                }
                row(number, &fields)?;
            }
            return Ok(());
        }
        let mut reader = csv::ReaderBuilder::new();
        reader
            .has_headers(false)
            .flexible(true)
            .delimiter(self.delimiter.as_bytes()[0]);
        let (mut reader, mut record) = (
            reader.from_reader(text.as_bytes()),
            csv::StringRecord::new(),
        );
        while (reader.read_record(&mut record)).map_err(|error| Error::file(path, error))? {
            let (fields, position) = (Vec::from_iter(&record), record.position());
            let start = position.map_or(0, csv::Position::byte) as usize;
            let has_quotes =
                text.as_bytes()[start..reader.position().byte() as usize].contains(&b'"');
            // A spreadsheet saves an empty row as bare delimiters.
            let is_meant = has_quotes || fields.iter().any(|field| !field.is_empty());
            if !is_blank(&fields) || (could_be_row(&fields) && is_meant) {
                row(position.map_or(0, csv::Position::line), &fields)?;
            }
        }
        Ok(())
    }

    /// Drops the empty fields that delimiters at the end of a line make.
    fn fit<'a>(&self, fields: &'a [&'a str], columns: usize) -> Result<&'a [&'a str], String> {
        match fields.split_at_checked(columns) {
            Some((row @ [], [NULLARY_ROW])) => Ok(row),
            Some((row, rest)) if rest.iter().all(|field| field.trim().is_empty()) => Ok(row),
            _ => Err(format!(
                "it has {}, but the relation has {}, separated by {:?}",
                counted(fields.len(), "field"),
                counted(columns, "column"),
                self.delimiter
            )),
        }
    }

    pub fn write(
        &self,
        out: &mut dyn Write,
        columns: &[Column],
        table: &Table,
        symbols: &Symbols,
    ) -> io::Result<()> {
        let header = (self.has_header)
            .then(|| Vec::from_iter(columns.iter().map(|column| column.name.clone())));
        let fields = |row: &[Cell]| match row {
            [] => vec![NULLARY_ROW.to_owned()],
            _ => (columns.iter().zip(row))
                .map(|(column, &cell)| symbols.format(column.kind, cell))
                .collect(),
        };
        let rows = symbols.sorted(columns, table);
        // Rows of integers are often many, and nothing in them can be taken for a tab or a line's end.
        let is_integer = |column: &Column| column.kind == Kind::Number;
        if self.delimiter == "\t"
            && header.is_none()
            && !columns.is_empty()
            && columns.iter().all(is_integer)
        {
            return write_integers(out, &rows);
        }
        let mut records = header.into_iter().chain(rows.into_iter().map(fields));
        if !self.is_quoted {
            return records.try_for_each(|record| writeln!(out, "{}", self.plain_line(&record)?));
        }
        let mut style = csv::WriterBuilder::new();
        style.flexible(true).delimiter(self.delimiter.as_bytes()[0]);
        // Bare delimiters would be read as an empty row, and not as one of empty symbols.
        let is_empty = |row: &[Cell]| {
            let mut fields = columns.iter().zip(row);
            fields.all(|(column, &cell)| {
                column.kind == Kind::Symbol && symbols.text(cell) == Some("")
            })
        };
        if columns.len() > 1 && table.rows().any(is_empty) {
            style.quote_style(csv::QuoteStyle::Always);
        }
        let mut writer = style.from_writer(out);
        records.try_for_each(|record| writer.write_record(record))?;
        writer.flush()
    }

    /// Fails unless the line would be read back as one row with these fields.
    fn plain_line(&self, fields: &[String]) -> io::Result<String> {
        let line = fields.join(&self.delimiter);
        // Programs for Soufflé end a text with a line feed to space their output.
        let content = line.trim_end_matches('\n');
        let fault = if content.contains(['\n', '\r']) {
            "holds a line break".into()
        } else if !line.split(&*self.delimiter).eq(fields) {
            format!("holds the delimiter {:?}", self.delimiter)
        } else if content.split(&*self.delimiter).all(str::is_empty) {
            "is empty".into()
        } else {
            return Ok(line);
        };
        Err(io::Error::other(format!(
            "the row {fields:?} {fault}; give its `.output` the parameter rfc4180=true"
        )))
    }
}

fn write_integers(out: &mut dyn Write, rows: &[&[Cell]]) -> io::Result<()> {
    let (mut line, mut digits) = (Vec::new(), itoa::Buffer::new());
    rows.iter().try_for_each(|row| {
        line.clear();
        for &cell in *row {
            line.extend_from_slice(digits.format(cell).as_bytes());
            line.push(b'\t');
        }
        line.pop();
        line.push(b'\n');
        out.write_all(&line)
    })
}

/// Columns go by position. A header may call them anything, but not swap their names.
fn check_header(fields: &[&str], columns: &[Column]) -> Result<(), String> {
    let names = Vec::from_iter(columns.iter().map(|column| &*column.name));
    match fields.starts_with(&names) || !names.iter().all(|name| fields.contains(name)) {
        true => Ok(()),
        false => Err(format!(
            "the columns must be in the order {}",
            names.join(", ")
        )),
    }
}

/// Adds the rows of each `.input` of a relation to `table`.
pub fn read_inputs(
    relation: &Relation,
    folder: &Path,
    table: &mut Table,
    symbols: &mut Symbols,
) -> Result<(), Error> {
    let mut row = Vec::new();
    for directive in (relation.directives.iter()).filter(|each| each.kind == DirectiveKind::Input) {
        Layout::of(relation, directive, folder)?.read(&relation.columns, |fields| {
            row.clear();
            for (column, field) in relation.columns.iter().zip(fields) {
                row.push(parse(symbols, column, field)?);
            }
            table.push(&row);
            Ok(())
        })?;
    }
    Ok(())
}

pub(super) fn parse(symbols: &mut Symbols, column: &Column, field: &str) -> Result<Cell, String> {
    let Column {
        name,
        kind,
        type_name,
    } = column;
    (symbols.parse(*kind, field)).ok_or_else(|| match kind {
        Kind::Record(_) => format!("`{name}` must be a value of {type_name}, and {field:?} is not"),
        _ => format!(
            "`{name}` must be a 64-bit {}, and {field:?} is not",
            kind.name()
        ),
    })
}

/// A UTF-8 file, without its byte-order mark. A file with no line feed may end its lines with CR.
pub fn read_text(path: &Path) -> io::Result<String> {
    decode(std::fs::File::open(path)?)
}

fn decode(mut source: impl io::Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    source.read_to_end(&mut bytes)?;
    let invalid = |at: usize| {
        let line = 1 + memchr::memchr_iter(b'\n', &bytes[..at]).count();
        io::Error::new(
            io::ErrorKind::InvalidData,
            format!("line {line} is not UTF-8 text; save the file as UTF-8"),
        )
    };
    let text = std::str::from_utf8(&bytes).map_err(|error| invalid(error.valid_up_to()))?;
    // UTF-16 with no mark is valid UTF-8, but for its zeros.
    if let Some(at) = memchr::memchr(0, &bytes) {
        return Err(invalid(at));
    }
    let text = text.trim_start_matches('\u{feff}');
    Ok(match text.contains('\n') {
        true => text.to_owned(),
        false => text.replace('\r', "\n"),
    })
}

/// The files that a program reads: its own text, and those of its `.input`s.
pub fn read_by(program: &Program, fact_folder: &Path) -> Vec<PathBuf> {
    let texts = program.sources().iter().map(|source| &*source.name);
    let mut files = Vec::from_iter(texts.flat_map(|name| [name.into(), fact_folder.join(name)]));
    for relation in program.relations() {
        let inputs = (relation.directives.iter()).filter(|each| each.kind == DirectiveKind::Input);
        let layouts = inputs.flat_map(|directive| Layout::of(relation, directive, fact_folder));
        files.extend(layouts.filter_map(|layout| layout.file().map(Path::to_owned)));
    }
    files
}
