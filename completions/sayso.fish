# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_sayso_global_optspecs
    string join \n h/help V/version
end

function __fish_sayso_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_sayso_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_sayso_using_subcommand
    set -l cmd (__fish_sayso_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c sayso -n "__fish_sayso_needs_command" -s h -l help -d 'Print help'
complete -c sayso -n "__fish_sayso_needs_command" -s V -l version -d 'Print version'
complete -c sayso -n "__fish_sayso_needs_command" -f -a "init" -d 'Print the widget script for a shell'
complete -c sayso -n "__fish_sayso_needs_command" -f -a "ask" -d 'Turn a request into a checked command'
complete -c sayso -n "__fish_sayso_needs_command" -f -a "explain" -d 'Show notes, findings and risk for a command, without running it'
complete -c sayso -n "__fish_sayso_needs_command" -f -a "agent" -d 'Work on a longer job with a model that looks, decides and acts, asking before it changes anything'
complete -c sayso -n "__fish_sayso_needs_command" -f -a "setup" -d 'Fetch the tldr pages and a model, and build the index'
complete -c sayso -n "__fish_sayso_needs_command" -f -a "model" -d 'List, choose and remove language models'
complete -c sayso -n "__fish_sayso_needs_command" -f -a "recipes" -d 'List, search and check recipes, and manage what sayso has learned'
complete -c sayso -n "__fish_sayso_needs_command" -f -a "trust" -d 'Let this project\'s .sayso folder count, as it is now'
complete -c sayso -n "__fish_sayso_needs_command" -f -a "status" -d 'Show the state of the helper, the index and the model'
complete -c sayso -n "__fish_sayso_needs_command" -f -a "stop" -d 'End the helper'
complete -c sayso -n "__fish_sayso_needs_command" -f -a "doctor" -d 'Diagnose the set-up'
complete -c sayso -n "__fish_sayso_using_subcommand init" -s h -l help -d 'Print help'
complete -c sayso -n "__fish_sayso_using_subcommand ask" -l shell -d 'The shell that the command is for [default: that of $SHELL, or bash]' -r -f -a "zsh\t''
bash\t''
fish\t''"
complete -c sayso -n "__fish_sayso_using_subcommand ask" -s n -d 'Give up to N commands, best first [default: 1, or 3 with --json]' -r
complete -c sayso -n "__fish_sayso_using_subcommand ask" -l json -d 'Print one JSON object'
complete -c sayso -n "__fish_sayso_using_subcommand ask" -l command-only -d 'Print only the command; a critical one only after a typed yes'
complete -c sayso -n "__fish_sayso_using_subcommand ask" -l no-model -d 'Leave out the language model and any endpoint'
complete -c sayso -n "__fish_sayso_using_subcommand ask" -l no-recipes -d 'Send the whole request to the language model or endpoint'
complete -c sayso -n "__fish_sayso_using_subcommand ask" -s h -l help -d 'Print help'
complete -c sayso -n "__fish_sayso_using_subcommand explain" -l shell -d 'The shell that the command is for [default: that of $SHELL, or bash]' -r -f -a "zsh\t''
bash\t''
fish\t''"
complete -c sayso -n "__fish_sayso_using_subcommand explain" -l request -d 'Also check the command against this request' -r
complete -c sayso -n "__fish_sayso_using_subcommand explain" -l json -d 'Print one JSON object'
complete -c sayso -n "__fish_sayso_using_subcommand explain" -s h -l help -d 'Print help'
complete -c sayso -n "__fish_sayso_using_subcommand agent; and not __fish_seen_subcommand_from server conversations tasks report" -l resume -d 'Go on with a conversation [default: the latest in this folder]' -r
complete -c sayso -n "__fish_sayso_using_subcommand agent; and not __fish_seen_subcommand_from server conversations tasks report" -l allow -d 'Grant these without asking' -r -f -a "commands\t'Commands that the checker does not find destructive'
destructive\t'With `commands`: those that it does'
sudo\t'With `commands`: those that use sudo'
writes\t'Writing files, and storing preferences'
network\t'Fetching and searching the web'
mcp\t'Calling the tools of MCP servers'
outside\t'File tools outside the working directory'
credentials\t'Reading credential files, and using masked secrets'
all\t'All of these. Critical commands are still refused'"
complete -c sayso -n "__fish_sayso_using_subcommand agent; and not __fish_seen_subcommand_from server conversations tasks report" -l persona -d 'Start with this persona' -r
complete -c sayso -n "__fish_sayso_using_subcommand agent; and not __fish_seen_subcommand_from server conversations tasks report" -l oneshot -d 'Take one prompt from standard input, and print only the answer on standard output'
complete -c sayso -n "__fish_sayso_using_subcommand agent; and not __fish_seen_subcommand_from server conversations tasks report" -l reasoning -d 'Show the model\'s reasoning'
complete -c sayso -n "__fish_sayso_using_subcommand agent; and not __fish_seen_subcommand_from server conversations tasks report" -l no-stream -d 'Ask the server for whole replies'
complete -c sayso -n "__fish_sayso_using_subcommand agent; and not __fish_seen_subcommand_from server conversations tasks report" -l trace -d 'Show the traffic with the server on standard error'
complete -c sayso -n "__fish_sayso_using_subcommand agent; and not __fish_seen_subcommand_from server conversations tasks report" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c sayso -n "__fish_sayso_using_subcommand agent; and not __fish_seen_subcommand_from server conversations tasks report" -f -a "server" -d 'Run an installed llama-server for the agent, on loopback'
complete -c sayso -n "__fish_sayso_using_subcommand agent; and not __fish_seen_subcommand_from server conversations tasks report" -f -a "conversations" -d 'List the stored conversations, latest first'
complete -c sayso -n "__fish_sayso_using_subcommand agent; and not __fish_seen_subcommand_from server conversations tasks report" -f -a "tasks" -d 'List the background tasks, or show one with its output'
complete -c sayso -n "__fish_sayso_using_subcommand agent; and not __fish_seen_subcommand_from server conversations tasks report" -f -a "report" -d 'Summarise the tool calls'
complete -c sayso -n "__fish_sayso_using_subcommand agent; and __fish_seen_subcommand_from server" -s h -l help -d 'Print help'
complete -c sayso -n "__fish_sayso_using_subcommand agent; and __fish_seen_subcommand_from server" -f -a "start" -d 'Start it, and wait until its model is loaded'
complete -c sayso -n "__fish_sayso_using_subcommand agent; and __fish_seen_subcommand_from server" -f -a "stop" -d 'End it'
complete -c sayso -n "__fish_sayso_using_subcommand agent; and __fish_seen_subcommand_from server" -f -a "status" -d 'Say whether it runs; the exit status is 1 if not'
complete -c sayso -n "__fish_sayso_using_subcommand agent; and __fish_seen_subcommand_from conversations" -s h -l help -d 'Print help'
complete -c sayso -n "__fish_sayso_using_subcommand agent; and __fish_seen_subcommand_from tasks" -l stop -d 'End it'
complete -c sayso -n "__fish_sayso_using_subcommand agent; and __fish_seen_subcommand_from tasks" -s h -l help -d 'Print help'
complete -c sayso -n "__fish_sayso_using_subcommand agent; and __fish_seen_subcommand_from report" -l json -d 'Print JSON'
complete -c sayso -n "__fish_sayso_using_subcommand agent; and __fish_seen_subcommand_from report" -s h -l help -d 'Print help'
complete -c sayso -n "__fish_sayso_using_subcommand setup" -l model -d 'Install this model of the catalogue, not the first that the hub serves' -r
complete -c sayso -n "__fish_sayso_using_subcommand setup" -l tldr -d 'Take the tldr archive from here, not from its official release' -r
complete -c sayso -n "__fish_sayso_using_subcommand setup" -s y -l yes -d 'Download the language model without asking'
complete -c sayso -n "__fish_sayso_using_subcommand setup" -l no-model -d 'Install no language model'
complete -c sayso -n "__fish_sayso_using_subcommand setup" -s h -l help -d 'Print help'
complete -c sayso -n "__fish_sayso_using_subcommand model; and not __fish_seen_subcommand_from list use remove" -s h -l help -d 'Print help'
complete -c sayso -n "__fish_sayso_using_subcommand model; and not __fish_seen_subcommand_from list use remove" -f -a "list" -d 'Show the installed models and the catalogue'
complete -c sayso -n "__fish_sayso_using_subcommand model; and not __fish_seen_subcommand_from list use remove" -f -a "use" -d 'Use a model from now on, and download it if need be'
complete -c sayso -n "__fish_sayso_using_subcommand model; and not __fish_seen_subcommand_from list use remove" -f -a "remove" -d 'Delete a downloaded model, or forget a file of your own'
complete -c sayso -n "__fish_sayso_using_subcommand model; and __fish_seen_subcommand_from list" -s h -l help -d 'Print help'
complete -c sayso -n "__fish_sayso_using_subcommand model; and __fish_seen_subcommand_from use" -l lora -d 'A LoRA for it, as a GGUF file' -r -F
complete -c sayso -n "__fish_sayso_using_subcommand model; and __fish_seen_subcommand_from use" -l no-lora -d 'Take its LoRA off'
complete -c sayso -n "__fish_sayso_using_subcommand model; and __fish_seen_subcommand_from use" -s y -l yes -d 'Download without asking'
complete -c sayso -n "__fish_sayso_using_subcommand model; and __fish_seen_subcommand_from use" -s h -l help -d 'Print help'
complete -c sayso -n "__fish_sayso_using_subcommand model; and __fish_seen_subcommand_from remove" -s h -l help -d 'Print help'
complete -c sayso -n "__fish_sayso_using_subcommand recipes; and not __fish_seen_subcommand_from list search check import show add prefer never forget export" -s h -l help -d 'Print help'
complete -c sayso -n "__fish_sayso_using_subcommand recipes; and not __fish_seen_subcommand_from list search check import show add prefer never forget export" -f -a "list" -d 'Print each recipe\'s id and command'
complete -c sayso -n "__fish_sayso_using_subcommand recipes; and not __fish_seen_subcommand_from list search check import show add prefer never forget export" -f -a "search" -d 'Show the recipes nearest to a request, with their cost and what they leave out'
complete -c sayso -n "__fish_sayso_using_subcommand recipes; and not __fish_seen_subcommand_from list search check import show add prefer never forget export" -f -a "check" -d 'Run the examples and near misses of recipe files'
complete -c sayso -n "__fish_sayso_using_subcommand recipes; and not __fish_seen_subcommand_from list search check import show add prefer never forget export" -f -a "import" -d 'Take in a file from `export`, or turn a folder in TERMy\'s NDF 0.0 into a recipe file of your own'
complete -c sayso -n "__fish_sayso_using_subcommand recipes; and not __fish_seen_subcommand_from list search check import show add prefer never forget export" -f -a "show" -d 'Show what sayso has learned from you, and your preferences'
complete -c sayso -n "__fish_sayso_using_subcommand recipes; and not __fish_seen_subcommand_from list search check import show add prefer never forget export" -f -a "add" -d 'Teach the command for a request'
complete -c sayso -n "__fish_sayso_using_subcommand recipes; and not __fish_seen_subcommand_from list search check import show add prefer never forget export" -f -a "prefer" -d 'Pick this program wherever there is a choice'
complete -c sayso -n "__fish_sayso_using_subcommand recipes; and not __fish_seen_subcommand_from list search check import show add prefer never forget export" -f -a "never" -d 'Keep this program out of every answer, unless a request asks for it'
complete -c sayso -n "__fish_sayso_using_subcommand recipes; and not __fish_seen_subcommand_from list search check import show add prefer never forget export" -f -a "forget" -d 'Forget a learned recipe or a preference'
complete -c sayso -n "__fish_sayso_using_subcommand recipes; and not __fish_seen_subcommand_from list search check import show add prefer never forget export" -f -a "export" -d 'Print the learned recipes and preferences, as a file for `import`'
complete -c sayso -n "__fish_sayso_using_subcommand recipes; and __fish_seen_subcommand_from list" -s h -l help -d 'Print help'
complete -c sayso -n "__fish_sayso_using_subcommand recipes; and __fish_seen_subcommand_from search" -s h -l help -d 'Print help'
complete -c sayso -n "__fish_sayso_using_subcommand recipes; and __fish_seen_subcommand_from check" -s h -l help -d 'Print help'
complete -c sayso -n "__fish_sayso_using_subcommand recipes; and __fish_seen_subcommand_from import" -s h -l help -d 'Print help'
complete -c sayso -n "__fish_sayso_using_subcommand recipes; and __fish_seen_subcommand_from show" -s h -l help -d 'Print help'
complete -c sayso -n "__fish_sayso_using_subcommand recipes; and __fish_seen_subcommand_from add" -s h -l help -d 'Print help'
complete -c sayso -n "__fish_sayso_using_subcommand recipes; and __fish_seen_subcommand_from prefer" -s h -l help -d 'Print help'
complete -c sayso -n "__fish_sayso_using_subcommand recipes; and __fish_seen_subcommand_from never" -s h -l help -d 'Print help'
complete -c sayso -n "__fish_sayso_using_subcommand recipes; and __fish_seen_subcommand_from forget" -l all -d 'Forget them all'
complete -c sayso -n "__fish_sayso_using_subcommand recipes; and __fish_seen_subcommand_from forget" -s h -l help -d 'Print help'
complete -c sayso -n "__fish_sayso_using_subcommand recipes; and __fish_seen_subcommand_from export" -s h -l help -d 'Print help'
complete -c sayso -n "__fish_sayso_using_subcommand trust" -l revoke -d 'Stop trusting it'
complete -c sayso -n "__fish_sayso_using_subcommand trust" -s h -l help -d 'Print help'
complete -c sayso -n "__fish_sayso_using_subcommand status" -l json -d 'Print one JSON object'
complete -c sayso -n "__fish_sayso_using_subcommand status" -s h -l help -d 'Print help'
complete -c sayso -n "__fish_sayso_using_subcommand stop" -s h -l help -d 'Print help'
complete -c sayso -n "__fish_sayso_using_subcommand doctor" -s h -l help -d 'Print help'
