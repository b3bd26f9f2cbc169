# The entry point for fisher. It loads the widget of the sayso on PATH, and is silent without one.

# At the first prompt, because config.fish, which sets PATH and the user's own keys, runs after this file.
function _sayso_load --on-event fish_prompt
    functions --erase _sayso_load
    if command --query sayso
        command sayso init fish | source
    end
end
