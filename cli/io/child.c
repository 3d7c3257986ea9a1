#include "io/child.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FIRST_SIGNAL_STATUS = 128, UNKNOWN_STATUS = 127 };

int child_start(const char *const *words, int output, pid_t *child)
{
    // If whoever started us ignores this signal, there would be no status to wait for.
    (void)signal(SIGCHLD, SIG_DFL);
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error)
        return error;
    error = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (!error)
        error = posix_spawnp(child, words[0], &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

int child_wait(pid_t child)
{
    int status;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return UNKNOWN_STATUS;
    return WIFEXITED(status) ? WEXITSTATUS(status) : FIRST_SIGNAL_STATUS + WTERMSIG(status);
}

int become_program(const char *const *words)
{
    (void)signal(SIGXFSZ, SIG_DFL);
    execvp(words[0], (char *const *)words);
    return errno;
}
