#pragma once

#include <cstdint>
#include <filesystem>

#include <yoke/remote/broker/record.hpp>
#include <yoke/remote/place.hpp>
#include <yoke/remote/run.hpp>

/// The private folder through which placeholders give their job its token and its devices' places.
namespace yoke::remote::detail::broker {

/// In `share`, or if that is empty, in the user's home. Throws Error if the user is not known.
std::filesystem::path folder_of(const std::filesystem::path& share, std::int64_t user,
                                const PlaceholderId& placeholder_id);
/// For this process's user, unless it is there. Throws Error if others have access to it.
std::filesystem::path make_folder(const std::filesystem::path& share,
                                  const PlaceholderId& placeholder_id);
/// Does what it can. It follows no link, and leaves a folder of another user's, so root may call
/// it.
void remove_folder(const std::filesystem::path& folder, std::int64_t user);

std::filesystem::path token_in(const std::filesystem::path& folder);
/// A file in the folder shows that no program of the job has been given the borrowed GPUs yet.
void mark_as_unused(const std::filesystem::path& folder);
/// Removes that file. True if it was there.
bool take_unused_mark(const std::filesystem::path& folder);
/// Says where one of the program's devices is, for `posted_place`.
void post_place(const std::filesystem::path& folder, int ordinal, const Place& place);

/// Inside a Slurm job that has borrowed GPUs, sets the places and the token to those of the job.
/// Elsewhere it does nothing. If they cannot be had, it requeues the job and throws Error.
void use_borrowed_gpus(JobOptions& options);

}  // namespace yoke::remote::detail::broker
