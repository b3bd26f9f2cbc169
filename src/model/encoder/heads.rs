//! The trained heads over the encoder's states. `models/encoder/train.py` defines the same arithmetic.

use std::sync::LazyLock;

use safetensors::SafeTensors;

use super::{TRAINED, TRAINED_FILE, Vector, WIDTH};
use crate::model::gguf::numbers;
use crate::model::vectors::{dot, softmax};

/// A recipe's logit is this times its cosine with the request.
const SCALE: f32 = 24.0;

pub(super) static HEADS: LazyLock<Heads> = LazyLock::new(|| Heads::load().expect("the built-in weights are tested"));

/// The chances that a word is each of these, for one recipe. Otherwise it is a condition, which the recipe alone does not meet.
#[derive(Clone, Copy, Debug)]
pub struct Roles {
    /// Part of a way to ask for the recipe.
    pub wording: f32,
    /// A name, or text for a slot.
    pub value: f32,
}

struct Layer {
    weights: Vec<f32>,
    biases: Vec<f32>,
}

pub(super) struct Heads {
    pub ids: String,
    /// A direction in signed bytes for each recipe, and a last one for "none of these".
    recipes: &'static [[u8; WIDTH]],
    lengths: Vec<f32>,
    role_hidden: Layer,
    role_out: Layer,
}

impl Heads {
    fn load() -> Option<Self> {
        let floats = |name: &str| TRAINED.tensor(name).ok().map(|tensor| numbers(tensor.data(), tensor.dtype()));
        let linear = |name| {
            Some(Layer { weights: floats(&format!("{name}.weight"))?, biases: floats(&format!("{name}.bias"))? })
        };
        let recipes: &[[u8; WIDTH]] = TRAINED.tensor("recipes").ok()?.data().as_chunks().0;
        Some(Self {
            ids: SafeTensors::read_metadata(TRAINED_FILE).ok()?.1.metadata().as_ref()?.get("recipes")?.clone(),
            lengths: recipes.iter().map(|head| length(&signed(head))).collect(),
            recipes,
            role_hidden: linear("role_hidden")?,
            role_out: linear("role_out")?,
        })
    }

    pub fn beliefs(&self, request: &Vector) -> Vec<f32> {
        let scale = SCALE / length(request);
        let logit = |(head, length): (&[u8; WIDTH], &f32)| scale * dot(&signed(head), request) / length;
        let mut beliefs = softmax(self.recipes.iter().zip(&self.lengths).map(logit).collect());
        beliefs.pop();
        beliefs
    }

    pub fn roles(&self, word: &Vector, recipe: usize) -> Roles {
        let head = signed(&self.recipes[recipe]).map(|it| it * (WIDTH as f32).sqrt() / self.lengths[recipe]);
        let inputs = [*word, head, std::array::from_fn(|at| word[at] * head[at])];
        let hidden: Vec<f32> = self.role_hidden.apply(inputs.as_flattened()).map(|it| it.max(0.0)).collect();
        let chances = softmax(self.role_out.apply(&hidden).collect());
        Roles { wording: chances[0], value: chances[1] }
    }
}

impl Layer {
    fn apply(&self, inputs: &[f32]) -> impl Iterator<Item = f32> {
        self.weights.chunks(inputs.len()).zip(&self.biases).map(|(row, bias)| dot(row, inputs) + bias)
    }
}

fn signed(bytes: &[u8; WIDTH]) -> Vector {
    let mut vector = [0.0; WIDTH];
    vector.iter_mut().zip(bytes).for_each(|(value, byte)| *value = f32::from(byte.cast_signed()));
    vector
}

fn length(vector: &Vector) -> f32 {
    dot(vector, vector).sqrt()
}
