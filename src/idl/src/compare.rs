//! Holds what one side writes against what the other reads. Only ids and wire types count, so a
//! type may change its name or its file.

use crate::limits::MAX_COMPARED_BYTES;
use crate::{
    Change, Difference, Enum, Field, Method, Part, Requiredness, Service, Struct, StructKind, Type,
    Types,
};
use std::collections::{BTreeMap, HashSet, VecDeque};

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("the two IDLs pair their types in too many ways to compare")]
pub struct TooComplex;

/// How a client's service differs from a server's. A difference within a struct or an enum is
/// given once for calls and once for replies, under the first method that has it.
pub fn compare(client: &Service, server: &Service) -> Result<Vec<Difference>, TooComplex> {
    compare_services(client, server).map(|compared| compared.differences)
}

/// All the differences that a call of this method of the client, or its reply, can meet.
pub fn compare_method(
    client: &Service,
    called: &Method,
    server: &Service,
) -> Result<Vec<Difference>, TooComplex> {
    let mut calls = Walk::new(Part::Call, &client.types, &server.types);
    let mut replies = Walk::new(Part::Reply, &server.types, &client.types);
    compare_calls(called, server, &mut calls, &mut replies)
}

pub(crate) struct Compared {
    pub differences: Vec<Difference>,
    /// The client's structs and enums that were compared.
    pub client_types: HashSet<Type>,
}

pub(crate) fn compare_services(client: &Service, server: &Service) -> Result<Compared, TooComplex> {
    let mut calls = Walk::new(Part::Call, &client.types, &server.types);
    let mut replies = Walk::new(Part::Reply, &server.types, &client.types);
    let mut differences = Vec::new();
    for called in client.methods() {
        differences.extend(compare_calls(called, server, &mut calls, &mut replies)?);
    }
    let unused = server.methods().filter(|it| client.method(&it.name).is_none());
    differences.extend(unused.map(|it| of_method(&it.name, Change::MethodOnlyInServer)));
    let written = calls.seen.into_iter().map(|(written, _)| written);
    let client_types = written.chain(replies.seen.into_iter().map(|(_, read)| read)).collect();
    Ok(Compared { differences, client_types })
}

fn compare_calls(
    called: &Method,
    server: &Service,
    calls: &mut Walk<'_>,
    replies: &mut Walk<'_>,
) -> Result<Vec<Difference>, TooComplex> {
    let name = &called.name;
    let Some(served) = server.method(name) else {
        return Ok(vec![of_method(name, Change::MethodOnlyInClient)]);
    };
    let mut differences = Vec::new();
    if called.is_oneway != served.is_oneway {
        differences.push(of_method(name, Change::Oneway { in_client: called.is_oneway }));
    }
    differences.extend(calls.of_structs(name, &called.arguments, &served.arguments)?);
    if !called.is_oneway && !served.is_oneway {
        differences.extend(replies.of_structs(name, &served.result, &called.result)?);
    }
    Ok(differences)
}

fn of_method(name: &str, change: Change) -> Difference {
    Difference { name: name.into(), part: Part::Call, path: String::new(), change }
}

/// A comparison in one direction. Structs wait in a queue, so a long chain of them takes no stack.
pub(crate) struct Walk<'a> {
    part: Part,
    writer: &'a Types,
    reader: &'a Types,
    /// The pairs of structs or enums that need no second look, which ends a recursive type.
    seen: HashSet<(Type, Type)>,
    waiting: VecDeque<(String, &'a Struct, &'a Struct)>,
    found: Vec<(String, Change)>,
    bytes: usize,
}

impl<'a> Walk<'a> {
    pub fn new(part: Part, writer: &'a Types, reader: &'a Types) -> Self {
        let seen = HashSet::new();
        Self { part, writer, reader, seen, waiting: VecDeque::new(), found: Vec::new(), bytes: 0 }
    }

    fn of_structs(
        &mut self,
        name: &str,
        written: &Struct,
        read: &Struct,
    ) -> Result<Vec<Difference>, TooComplex> {
        self.structs("", written, read)?;
        self.finish(name)
    }

    pub fn of_types(
        &mut self,
        name: &str,
        written: &Type,
        read: &Type,
    ) -> Result<Vec<Difference>, TooComplex> {
        self.types("", written, read)?;
        self.finish(name)
    }

    fn finish(&mut self, name: &str) -> Result<Vec<Difference>, TooComplex> {
        while let Some((path, written, read)) = self.waiting.pop_front() {
            self.structs(&path, written, read)?;
        }
        self.spend(name.len().saturating_mul(self.found.len()))?;
        let part = self.part;
        let found = self.found.drain(..);
        Ok(found
            .map(|(path, change)| Difference { name: name.into(), part, path, change })
            .collect())
    }

    fn spend(&mut self, bytes: usize) -> Result<(), TooComplex> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > MAX_COMPARED_BYTES { Err(TooComplex) } else { Ok(()) }
    }

    fn report(&mut self, path: &str, change: Change) -> Result<(), TooComplex> {
        self.found.push((path.into(), change));
        self.spend(path.len() + size_of::<Difference>())
    }

    fn path(&mut self, parent: &str, field: &Field) -> Result<String, TooComplex> {
        self.spend(parent.len() + field.name.len())?;
        Ok(if parent.is_empty() { field.name.clone() } else { [parent, ".", &field.name].concat() })
    }

    fn structs(&mut self, parent: &str, written: &Struct, read: &Struct) -> Result<(), TooComplex> {
        let sets_one_field = written.kind == StructKind::Union
            || matches!(&written.fields[..], [only] if only.requiredness == Requiredness::Required);
        if read.kind == StructKind::Union && !sets_one_field {
            self.report(parent, Change::StructReadAsUnion)?;
        }
        // Most structs have kept their fields, which then need not be sought.
        let mut in_order = written.fields.iter().zip(&read.fields);
        if written.fields.len() == read.fields.len()
            && in_order
                .clone()
                .all(|(ours, theirs)| (ours.id, &ours.name) == (theirs.id, &theirs.name))
        {
            return in_order.try_for_each(|(written, read)| {
                let path = self.path(parent, written)?;
                self.fields(&path, written, read)
            });
        }
        let is_result = read.kind == StructKind::Result;
        let mut unmatched = BTreeMap::from_iter(read.fields.iter().map(|it| (it.id, it)));
        let ids = BTreeMap::from_iter(read.fields.iter().map(|it| (&it.name, it.id)));
        let mut moved = HashSet::new();
        for field in &written.fields {
            let path = self.path(parent, field)?;
            match (ids.get(&field.name), unmatched.remove(&field.id)) {
                (Some(&id), _) if id != field.id => {
                    moved.insert(id);
                    self.report(&path, Change::FieldId { written: field.id, read: id })?;
                }
                (_, Some(partner)) => self.fields(&path, field, partner)?,
                _ if is_result && field.id != 0 => {
                    self.report(&path, Change::ExceptionOnlyInWriter)?
                }
                _ if read.kind == StructKind::Union => {
                    self.report(&path, Change::UnionFieldOnlyInWriter)?;
                }
                _ => self.report(&path, Change::FieldOnlyInWriter)?,
            }
        }
        for field in unmatched.into_values().filter(|it| !moved.contains(&it.id)) {
            let change = match field.requiredness {
                Requiredness::Required => Change::RequiredButUnknown,
                _ if is_result && field.id == 0 => Change::NoReturnValue,
                _ => Change::FieldOnlyInReader,
            };
            let path = self.path(parent, field)?;
            self.report(&path, change)?;
        }
        Ok(())
    }

    fn fields(&mut self, path: &str, written: &Field, read: &Field) -> Result<(), TooComplex> {
        if written.name != read.name {
            self.spend(read.name.len())?;
            self.report(path, Change::FieldName { read: read.name.clone() })?;
        }
        if written.requiredness != Requiredness::Required {
            if read.requiredness == Requiredness::Required {
                self.report(path, Change::RequiredButOptional)?;
            } else if written.default != read.default {
                self.report(path, Change::Default)?;
            }
        }
        self.types(path, &written.ty, &read.ty)
    }

    fn types(&mut self, path: &str, written: &Type, read: &Type) -> Result<(), TooComplex> {
        self.spend(path.len())?;
        let writer = self.writer;
        let reader = self.reader;
        match (written, read) {
            (Type::Struct(_), Type::Struct(_)) | (Type::Enum(_), Type::Enum(_))
                if !self.seen.insert((written.clone(), read.clone())) => {}
            (Type::Struct(written), Type::Struct(read)) => {
                self.waiting.push_back((path.into(), &writer[*written], &reader[*read]));
            }
            (Type::Enum(written), Type::Enum(read)) => {
                self.enums(path, &writer[*written], &reader[*read])?;
            }
            (Type::List(written), Type::List(read)) | (Type::Set(written), Type::Set(read)) => {
                self.types(&format!("{path}[]"), written, read)?;
            }
            (Type::Map(written_key, written), Type::Map(read_key, read)) => {
                self.types(&format!("{path}[key]"), written_key, read_key)?;
                self.types(&format!("{path}[value]"), written, read)?;
            }
            (Type::Enum(_), Type::I32) => {}
            _ if written == read => {}
            types => {
                let written = writer.spell(written);
                let read = reader.spell(read);
                self.spend(written.len() + read.len())?;
                let change = match types {
                    (Type::I32, Type::Enum(_)) => Change::IntegerReadAsEnum { read },
                    (Type::String | Type::Binary, Type::String | Type::Binary) => {
                        Change::StringAndBinary { written, read }
                    }
                    _ => Change::WireType { written, read },
                };
                self.report(path, change)?;
            }
        }
        Ok(())
    }

    fn enums(&mut self, path: &str, written: &Enum, read: &Enum) -> Result<(), TooComplex> {
        self.spend(written.values.iter().chain(&read.values).map(|(name, _)| name.len()).sum())?;
        let numbers = BTreeMap::from_iter(read.values.iter().map(|(name, value)| (name, *value)));
        let names = BTreeMap::from_iter(read.values.iter().map(|(name, value)| (*value, name)));
        for &(ref name, value) in &written.values {
            let change = match (numbers.get(name), names.get(&value)) {
                (Some(&read), _) if read == value => continue,
                (Some(&read), _) => Change::EnumNumber { name: name.clone(), written: value, read },
                (None, Some(&read)) => {
                    Change::EnumName { written: name.clone(), read: read.clone() }
                }
                (None, None) => Change::EnumValueOnlyInWriter { name: name.clone(), value },
            };
            self.report(path, change)?;
        }
        Ok(())
    }
}
