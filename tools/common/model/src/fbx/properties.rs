//! User properties, as glTF's `extras`.

use serde_json::{Map, Value, json};
use ufbx::{PropFlags, PropType};

/// An object with a key for each user property, or null if there is none.
pub fn user_properties(properties: &ufbx::Props) -> Value {
    let value = |property: &ufbx::Prop| match (property.type_, property.value_vec4) {
        (PropType::Boolean, _) => json!(property.value_int != 0),
        (PropType::Integer, _) => json!(property.value_int),
        (PropType::Number | PropType::Distance, value) => json!(value.x),
        (PropType::Vector | PropType::Color, value) => json!([value.x, value.y, value.z]),
        _ => json!(*property.value_str),
    };
    let own = properties.props.iter().filter(|property| property.flags.has_any(PropFlags::USER_DEFINED));
    let own: Map<_, _> = own.map(|property| (property.name.to_string(), value(property))).collect();
    if own.is_empty() { Value::Null } else { own.into() }
}
