//! What a model's name says that it is.

use crate::kit::{Floor, Role};

/// Such a piece goes on a wall or inside it, and would make a poor one.
const ADD_ONS: [&str; 10] =
    ["awning", "balcony", "decor", "detail", "diagonal", "dormer", "interior", "prop", "shutter", "stair"];

/// What a model may be in a kit.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Use {
    Module(Role),
    /// A window or a door without its wall.
    Insert,
    Unknown,
}

/// The words of a name in lower case, split at punctuation, digits and capitals.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for letter in name.chars() {
        spaced.extend((previous.is_lowercase() && letter.is_uppercase()).then_some(' '));
        spaced.push(if letter.is_alphabetic() { letter } else { ' ' });
        previous = letter;
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

fn has(words: &[String], wanted: &[&str]) -> bool {
    words.iter().any(|word| wanted.contains(&word.strip_suffix('s').unwrap_or(word)))
}

pub fn use_of(words: &[String]) -> Use {
    let has = |wanted: &[&str]| has(words, wanted);
    let role = match () {
        _ if has(&ADD_ONS) => {
            return Use::Unknown;
        }
        _ if has(&["roof"]) && has(&["corner", "front", "gable"]) => return Use::Unknown,
        _ if has(&["roof"]) => Role::Roof,
        _ if has(&["cornice", "parapet"]) => Role::Cornice,
        _ if has(&["fence", "railing", "hedge"]) => Role::Fence,
        _ if has(&["corner"]) && has(&["inner", "inside", "concave"]) => Role::InnerCorner,
        _ if has(&["corner", "quoin"]) => Role::Corner,
        _ if has(&["column", "pillar", "pilaster", "post"]) => Role::Column,
        _ if has(&["passage", "archway"]) => Role::Passage,
        _ if has(&["shop", "shopfront", "storefront", "store"]) => Role::Shop,
        _ if has(&["door", "doorway", "entrance", "garage"]) => Role::Door,
        _ if has(&["wall", "window", "facade"]) => Role::Wall,
        _ => return Use::Unknown,
    };
    let is_loose = matches!(role, Role::Wall | Role::Door) && !has(&["wall", "facade"]);
    if is_loose { Use::Insert } else { Use::Module(role) }
}

pub fn floor_of(words: &[String]) -> Option<Floor> {
    let floors = [
        (Floor::Basement, ["basement", "cellar"]),
        (Floor::Ground, ["ground", "base"]),
        (Floor::Upper, ["upper", "middle"]),
        (Floor::Top, ["top", "attic"]),
    ];
    floors.into_iter().find(|(_, names)| has(words, names)).map(|(floor, _)| floor)
}

/// How well an insert's name fits a wall's: `Window_Wide_Round1` fits `Wall_Plaster_Window_Wide_Round`.
pub fn fit(insert: &[String], wall: &[String]) -> usize {
    let is_same_kind = ["door", "window"].iter().any(|kind| has(insert, &[kind]) && has(wall, &[kind]));
    if is_same_kind { insert.iter().filter(|word| wall.contains(word)).count() } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_in_any_of_the_usual_spellings() {
        let uses = ["SM_WallDoor01", "wall-a-flat-window", "Corner_Exterior_Wood", "Window_Wide1", "Prop_Chimney"];
        let expected =
            [Use::Module(Role::Door), Use::Module(Role::Wall), Use::Module(Role::Corner), Use::Insert, Use::Unknown];
        assert_eq!(uses.map(|name| use_of(&words(name))), expected);
    }
}
