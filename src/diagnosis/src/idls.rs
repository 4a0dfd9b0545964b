//! The IDLs of a case's two sides, which may differ.

use thrift_cross_idl::{self as idl, Change, Difference, Service, compare};
use thrift_cross_matrix::{Case, PerRole, Role};
use thrift_cross_wire::service::{Method, method_of, thrift_test};

#[derive(Clone, Debug)]
pub(crate) struct Idls {
    /// `None` for a side without the key `idl`, whose partner's service is named ThriftTest.
    pub own: PerRole<Option<Service>>,
    /// The name of the case that compares the two.
    pub version_skew_case: Option<String>,
}

impl Idls {
    /// `None` if neither side names an IDL.
    pub fn of(case: &Case) -> Option<Self> {
        let own = PerRole::from_fn(|role| case.side(role).service().cloned());
        let has_one = own.iter().any(Option::is_some);
        has_one.then(|| Self { own, version_skew_case: case.version_skew_case() })
    }

    /// Whether each is ThriftTest in more than its name, so that the right answers are known.
    pub fn are_thrift_test(&self) -> bool {
        let is_allowed = |difference: &Difference| match difference.change {
            Change::MethodOnlyInClient => {
                Method::named(&difference.name).is_some_and(|it| it.is_optional)
            }
            Change::MethodOnlyInServer | Change::FieldName { .. } => true,
            _ => false,
        };
        self.own.iter().flatten().all(|own| {
            own.short_name() == thrift_test().short_name()
                && compare(thrift_test(), own).is_ok_and(|all| all.iter().all(is_allowed))
        })
    }

    /// A side without an IDL probably has ThriftTest's. That may excuse it, but never accuses it.
    pub fn assumed(&self, role: Role) -> &Service {
        self.own[role].as_ref().unwrap_or_else(|| thrift_test())
    }

    /// The service whose names fit what this side writes.
    pub fn for_names(&self, role: Role) -> &Service {
        self.own[role].as_ref().unwrap_or_else(|| self.assumed(role.other()))
    }

    /// The method that a message's `name` means to this side.
    pub fn method(&self, role: Role, name: &str) -> Option<&idl::Method> {
        method_of(self.assumed(role), name).or_else(|| method_of(self.for_names(role), name))
    }
}
