//! Builds the model from the syntax of all files.

mod scope;
mod types;
mod values;

use crate::error::{Cause, Error};
use crate::limits::MAX_DEPTH;
use crate::service::OwnMethods;
use crate::syntax::{self, Name};
use crate::{
    Constant, Field, Idl, Method, Requiredness, Service, Sources, Struct, StructKind, Type, Types,
    grammar,
};
use scope::{Definition, Scope};
use std::sync::Arc;
use values::Evaluator;

impl Idl {
    pub fn parse(sources: &Sources) -> Result<Self, Error> {
        sources.check_limits()?;
        let files = sources.files.iter().map(|it| grammar::file(&it.text).map_err(|e| it.error(e)));
        let files: Vec<_> = files.collect::<Result<_, _>>()?;
        let mut types = Types::default();
        let mut scopes = Vec::new();
        for (index, (source, syntax)) in sources.files.iter().zip(&files).enumerate() {
            scopes.push(Scope::declare(index, source, syntax, &mut types)?);
        }
        let order = scope::include_order(&scopes)?;
        let mut resolver =
            Resolver { scopes: &scopes, evaluator: Evaluator { scopes: &scopes, values: 0 } };
        resolver.fill_structs(&mut types)?;
        let types = Arc::new(types);

        let mut services = vec![Vec::new(); scopes.len()];
        for file in order {
            for syntax in &files[file].services {
                let service = resolver.service(&types, &scopes[file], syntax, &services)?;
                services[file].push(service);
            }
        }
        let main = &scopes[0];
        let typedefs = main.syntax.typedefs.iter();
        let typedefs =
            typedefs.map(|(name, ty)| Ok((name.text.into(), types::resolve(&scopes, main, ty)?)));
        Ok(Self {
            typedefs: typedefs.collect::<Result<_, Error>>()?,
            constants: resolver.constants(&types, main)?,
            services: services.remove(0),
            included_services: services.concat(),
            types,
        })
    }
}

struct Resolver<'a> {
    scopes: &'a [Scope<'a>],
    evaluator: Evaluator<'a>,
}

impl<'a> Resolver<'a> {
    /// The defaults come last, because one may be a value of any struct.
    fn fill_structs(&mut self, types: &mut Types) -> Result<(), Error> {
        let scopes = self.scopes.iter();
        let structs =
            scopes.flat_map(|scope| scope.syntax.structs.iter().map(move |it| (scope, it)));
        for (index, (scope, it)) in structs.clone().enumerate() {
            types.structs[index].fields = self.fields(scope, it.kind, &it.fields)?;
        }
        for (index, (scope, it)) in structs.enumerate() {
            let mut defaults = it.fields.iter().filter_map(|field| field.default.as_ref());
            if let (StructKind::Union, Some(second)) = (it.kind, defaults.nth(1)) {
                return Err(scope.error(second.at, Cause::UnionDefaults));
            }
            if it.fields.iter().any(|field| field.default.is_some()) {
                let fields = types.structs[index].fields.clone();
                types.structs[index].fields =
                    self.with_defaults(types, scope, fields, &it.fields)?;
            }
        }
        Ok(())
    }

    fn fields(
        &self,
        scope: &'a Scope<'a>,
        kind: StructKind,
        syntax: &[syntax::Field<'_>],
    ) -> Result<Vec<Field>, Error> {
        let field = |it: &syntax::Field<'_>| {
            let requiredness = match (kind, it.requiredness) {
                (StructKind::Union | StructKind::Result, _) => Requiredness::Optional,
                (StructKind::Arguments, Requiredness::Optional) => Requiredness::Default,
                (_, written) => written,
            };
            let ty = types::resolve(self.scopes, scope, &it.ty)?;
            Ok(Field { id: it.id, name: it.name.text.into(), requiredness, ty, default: None })
        };
        syntax.iter().map(field).collect()
    }

    fn with_defaults(
        &mut self,
        types: &Types,
        scope: &'a Scope<'a>,
        mut fields: Vec<Field>,
        syntax: &[syntax::Field<'_>],
    ) -> Result<Vec<Field>, Error> {
        for (field, syntax) in fields.iter_mut().zip(syntax) {
            if let Some(literal) = &syntax.default {
                field.default = Some(self.evaluator.value(types, scope, literal, &field.ty, 0)?);
            }
        }
        Ok(fields)
    }

    fn constants(&mut self, types: &Types, scope: &'a Scope<'a>) -> Result<Vec<Constant>, Error> {
        let constant = |it: &syntax::Constant<'_>| {
            let ty = types::resolve(self.scopes, scope, &it.ty)?;
            let value = self.evaluator.value(types, scope, &it.value, &ty, 0)?;
            Ok(Constant { name: it.name.text.into(), ty, value })
        };
        scope.syntax.constants.iter().map(constant).collect()
    }

    /// `earlier` holds the services that each file has so far.
    fn service(
        &mut self,
        types: &Arc<Types>,
        scope: &'a Scope<'a>,
        syntax: &syntax::Service<'_>,
        earlier: &[Vec<Service>],
    ) -> Result<Service, Error> {
        let parent = syntax.parent.map(|name| self.parent(scope, name, earlier)).transpose()?;
        let mut own = OwnMethods::default();
        for method in &syntax.methods {
            let Name { text, at } = method.name;
            let is_inherited = parent.as_ref().is_some_and(|it| it.method(text).is_some());
            if is_inherited || own.indexes.insert(text.into(), own.in_order.len()).is_some() {
                return Err(scope.error(at, Cause::DuplicateName(text.into())));
            }
            own.in_order.push(self.method(types, scope, method)?);
        }
        let name = scope.full_name(syntax.name);
        Ok(Service { name, types: types.clone(), parent, own: Arc::new(own) })
    }

    fn parent(
        &self,
        scope: &'a Scope<'a>,
        name: Name<'_>,
        earlier: &[Vec<Service>],
    ) -> Result<Arc<Service>, Error> {
        let (_, parent) = scope.find(self.scopes, "earlier service", name, |home, name| {
            let Definition::Service(index) = home.definitions.get(name)? else { return None };
            earlier[home.index].get(*index)
        })?;
        if parent.lineage().count() > MAX_DEPTH {
            return Err(scope.error(name.at, Cause::TooDeep));
        }
        Ok(Arc::new(parent.clone()))
    }

    fn method(
        &mut self,
        types: &Types,
        scope: &'a Scope<'a>,
        syntax: &syntax::Method<'_>,
    ) -> Result<Method, Error> {
        let arguments = self.fields(scope, StructKind::Arguments, &syntax.arguments)?;
        let arguments = self.with_defaults(types, scope, arguments, &syntax.arguments)?;
        let mut result = self.fields(scope, StructKind::Result, &syntax.throws)?;
        for (field, syntax) in result.iter().zip(&syntax.throws) {
            if !matches!(field.ty, Type::Struct(id) if types[id].kind == StructKind::Exception) {
                return Err(scope.error(syntax.ty.at, Cause::NotAnException(field.name.clone())));
            }
        }
        if let Some(returns) = &syntax.returns {
            let ty = types::resolve(self.scopes, scope, returns)?;
            let requiredness = Requiredness::Optional;
            result.insert(
                0,
                Field { id: 0, name: "success".into(), requiredness, ty, default: None },
            );
        }
        let name = syntax.name.text;
        let whole =
            |suffix, kind, fields| Struct { name: format!("{name}_{suffix}"), kind, fields };
        Ok(Method {
            name: name.into(),
            is_oneway: syntax.is_oneway,
            arguments: whole("args", StructKind::Arguments, arguments),
            result: whole("result", StructKind::Result, result),
        })
    }
}
