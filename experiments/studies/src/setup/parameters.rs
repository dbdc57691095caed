//! Reading and changing the parameters of a setup's game and of its players.

use super::{Setup, to_absolute_path};
use itertools::Itertools;
use std::path::Path;
use tiltyard_core::{BotInfo, Control, Error, Parameter, Player, Range, Result, Value, Values, refuse};
use tiltyard_input::normalize_name;

impl Setup {
    /// The same setup with some parameters changed: the game's by name, and a player's as `LABEL.KEY`.
    ///
    /// # Errors
    /// On an unknown name or a value out of range.
    pub fn with_values(&self, changes: &Values) -> Result<Self> {
        let mut setup = self.clone();
        let checked = setup.set_values(changes)?;
        setup.varied.extend(checked);
        Ok(setup)
    }

    /// The values that `--set` gave, as opposed to a rule file, under their declared names.
    pub fn get_explicit_values(&self) -> Result<Values> {
        self.clone().set_values(&self.options.set.iter().cloned().collect())
    }

    /// Sets values that the user typed, and returns them as checked.
    pub(super) fn set_values(&mut self, changes: &Values) -> Result<Values> {
        self.apply_values(changes, &self.options.resolve_path(""), |_, error| error)
    }

    /// Sets values, with paths taken from `directory`, and returns them as checked.
    pub(super) fn apply_values(
        &mut self,
        changes: &Values,
        directory: &Path,
        locate_error: impl Fn(&str, Error) -> Error,
    ) -> Result<Values> {
        if self.arena.accepts_any_name() {
            let infer_type = |(name, value): (&String, &Value)| Ok((name.clone(), value.infer_type(name)?));
            let typed = changes.iter().map(infer_type).collect::<Result<Values>>()?;
            self.rules.set.extend(typed.clone());
            return Ok(typed);
        }
        let declared = self.arena.parameters(&self.rules)?;
        // Files first, since other parameters may be declared by what is in them.
        let is_file = |name: &str| {
            declared
                .iter()
                .any(|known| known.range == Range::File && normalize_name(&known.name) == normalize_name(name))
        };
        let mut checked = Values::new();
        for is_file_pass in [true, false] {
            let changes = changes.iter().filter(|(name, _)| is_file(name) == is_file_pass).collect_vec();
            if changes.is_empty() {
                continue;
            }
            let mut known = self.arena.parameters(&self.rules)?;
            let game_parameter_count = known.len();
            self.add_players_parameters(&mut known, changes.iter().map(|(name, _)| name.as_str()))?;
            for (given, value) in changes {
                let check_value = || {
                    let parameter = Parameter::find_by_name(&known, given)?;
                    if checked.contains_key(&parameter.name) {
                        refuse!("`{}` is set twice; keep one", parameter.name);
                    }
                    Ok((parameter.name.clone(), parameter.validate_value(value)?))
                };
                let (name, value) = match check_value().map_err(|error| locate_error(given, error))? {
                    (name, Value::Text(path)) if is_file_pass && !path.is_empty() => {
                        let path = to_absolute_path(&directory.join(path));
                        (name, Value::Text(path.display().to_string()))
                    }
                    other => other,
                };
                checked.insert(name.clone(), value.clone());
                if known[..game_parameter_count].iter().any(|parameter| parameter.name == name) {
                    self.rules.set.insert(name, value);
                } else {
                    self.set_for_player(&name, &value);
                }
            }
        }
        Ok(checked)
    }

    /// Sets `LABEL.KEY`.
    fn set_for_player(&mut self, name: &str, value: &Value) {
        let Some((label, key)) = name.rsplit_once('.') else { return };
        self.seat_default_players();
        for player in self.players.iter_mut().filter(|player| player.label == label) {
            if let Control::Bot { set, .. } = &mut player.control {
                set.retain(|given, _| normalize_name(given) != normalize_name(key));
                set.insert(key.to_owned(), value.clone());
            }
        }
    }

    /// Adds every player's `LABEL.KEY` to the game's declarations, if those lack one of `names`.
    fn add_players_parameters<'a>(
        &self,
        declared: &mut Vec<Parameter>,
        mut names: impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        if names.any(|name| Parameter::find_by_name(declared, name).is_err()) {
            let defaults = self.players.is_empty().then(|| self.arena.default_players(&self.rules));
            for player in defaults.as_ref().unwrap_or(&self.players) {
                let add_label_prefix = |parameter: Parameter| Parameter {
                    name: format!("{}.{}", player.label, parameter.name),
                    ..parameter
                };
                declared.extend(self.list_player_parameters(player)?.into_iter().map(add_label_prefix));
            }
        }
        Ok(())
    }

    /// The game's declarations, with the current values as their defaults.
    pub fn list_parameters(&self) -> Result<Vec<Parameter>> {
        let with_current_value = |parameter: Parameter| match self.rules.set.get(&parameter.name) {
            Some(value) => Parameter { default: value.clone(), ..parameter },
            None => parameter,
        };
        Ok(self.arena.parameters(&self.rules)?.into_iter().map(with_current_value).collect())
    }

    /// The declaration of a game's parameter or a player's `LABEL.KEY`, with the current value as its default.
    /// `None` if the arena declares none.
    ///
    /// # Errors
    /// If there is no such parameter, naming the nearest.
    pub fn find_parameter(&self, name: &str) -> Result<Option<Parameter>> {
        if self.arena.accepts_any_name() {
            return Ok(None);
        }
        let mut declared = self.list_parameters()?;
        self.add_players_parameters(&mut declared, [name].into_iter())?;
        Parameter::find_by_name(&declared, name).cloned().map(Some)
    }

    /// A player's own parameters, with its current values as their defaults.
    ///
    /// # Errors
    /// If the arena has no such bot.
    pub fn list_player_parameters(&self, player: &Player) -> Result<Vec<Parameter>> {
        if player.get_command().is_some() || self.arena.accepts_any_name() {
            return Ok(Vec::new());
        }
        let bots = self.arena.bots(&self.rules)?;
        let (index, settings) = BotInfo::resolve(&bots, player)?;
        let with_current_value = |parameter: &Parameter| Parameter {
            default: settings.values()[&parameter.name].clone(),
            ..parameter.clone()
        };
        Ok(bots[index].parameters.iter().map(with_current_value).collect())
    }
}
